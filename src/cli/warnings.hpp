#pragma once

#include <functional>
#include <iostream>
#include <map>
#include <set>
#include <string>

#include "../io/text.hpp"

namespace accelsched::cli {

using Warn = std::function<void(const std::string&)>;

/// Prints to standard error, so that the warning stays out of the result.
inline void warn(const std::string& text) {
  std::cerr << "accelsched: warning: " << io::printable(text) << '\n';
}

/// Warns of the first two names that differ only in case or punctuation, such as `T4` and `t4`.
/// They count as different names, which is seldom meant.
inline void warn_of_similar_names(const std::string& plural, const std::set<std::string>& names,
                                  const Warn& say) {
  std::map<std::string, std::string> by_spelling;
  for (const std::string& name : names) {
    const auto [first, is_new] = by_spelling.try_emplace(io::loose_spelling(name), name);
    if (is_new) continue;
    return say(io::shown(first->second) + " and " + io::shown(name) + " count as two " + plural +
               "; if they are one, spell them alike");
  }
}

}  // namespace accelsched::cli
