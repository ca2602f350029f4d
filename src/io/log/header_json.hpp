#pragma once

// Reading a header from a line that is parsed already.

#include "header.hpp"
#include "json.hpp"

namespace accelsched::io::log {

inline bool is_header(const Json& line) { return line.contains("format"); }
Header header_from(const Json& line);

}  // namespace accelsched::io::log
