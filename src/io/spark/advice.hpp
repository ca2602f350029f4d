#pragma once

#include "application.hpp"

namespace accelsched::io::spark {

/// Warns of settings that Spark accepts, but that do not do what their author is likely to have
/// meant. Call it after all keys have been read, since it looks for misspellings of those keys.
std::vector<std::string> advice_on(const Settings& settings, const Application& application);

}  // namespace accelsched::io::spark
