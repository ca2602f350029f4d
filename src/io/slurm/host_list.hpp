#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace accelsched::io::slurm {

/// The names in a list such as "n[08-10,15],r[0-1]g[1-2]". Throws `InvalidInput` if it is malformed
/// or has more than `most`, before it takes the memory for them.
std::vector<std::string> expand_host_list(std::string_view list, std::size_t most);

}  // namespace accelsched::io::slurm
