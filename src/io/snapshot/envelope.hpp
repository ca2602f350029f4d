#pragma once

#include <functional>
#include <string>
#include <string_view>

#include <accelsched/detail/archive.hpp>
#include <accelsched/io/snapshot.hpp>

namespace accelsched::io {

/// Puts before the body a line that gives its kind, version, length and checksum.
Snapshot seal(std::string_view kind, const std::string& body);

/// Checks that line and has `read` read the body. Any `InvalidInput` becomes a `FileError`.
void unseal(const Snapshot& snapshot, std::string_view kind,
            const std::function<void(detail::Reader&)>& read);

}  // namespace accelsched::io
