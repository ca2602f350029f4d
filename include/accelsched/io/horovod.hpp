#pragma once

// Horovod's two lists of hosts. Readers and writers alike refuse an empty list, a repeated host,
// and a name with anything but letters, digits, `_`, `.` and `-`, or with `-` first.

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <accelsched/io/files.hpp>
#include <accelsched/placement/host_slots.hpp>

namespace accelsched::io {

/// Reads the value of `horovodrun -H`, such as "a:2,b:4". Throws `InvalidInput`.
std::vector<HostSlots> parse_host_string(std::string_view text);
/// Writes the value of `horovodrun -H`. Throws `InvalidInput`.
std::string format_host_string(std::span<const HostSlots> hosts);

/// Reads lines such as "a slots=2". Blank lines, `#` comments and Open MPI's `max_slots` are
/// skipped. Throws `FileError`.
std::vector<HostSlots> parse_hostfile(const TextFile& file);
/// Writes a line such as "a slots=2" for each host. Throws `InvalidInput`.
std::string format_hostfile(std::span<const HostSlots> hosts);

}  // namespace accelsched::io
