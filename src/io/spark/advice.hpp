#pragma once

#include "application.hpp"

namespace accelsched::io::spark {

/// Settings that Spark accepts, but that do not do what their author is likely to have meant.
/// To be called when all keys have been read, as it looks for misspellings of those.
std::vector<std::string> advice_on(const Settings& settings, const Application& application);

}  // namespace accelsched::io::spark
