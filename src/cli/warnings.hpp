#pragma once

#include <iostream>
#include <map>
#include <set>
#include <string>

#include "../io/text.hpp"

namespace accelsched::cli {

/// On standard error, apart from the result.
inline void warn(const std::string& text) {
  std::cerr << "accelsched: warning: " << io::printable(text) << '\n';
}

/// Names count as they are spelt, so `T4` and `t4` are two. That is seldom meant.
inline void warn_of_near_twins(const std::string& plural, const std::set<std::string>& names) {
  std::map<std::string, std::string> by_stem;
  for (const std::string& name : names) {
    std::string stem = io::lower_case(name);
    std::erase_if(stem, [](char letter) { return io::contains(" ._-", {&letter, 1}); });
    const auto [first, is_new] = by_stem.try_emplace(stem, name);
    if (is_new) continue;
    return warn(io::shown(first->second) + " and " + io::shown(name) + " count as two " + plural +
                "; if they are one, spell them alike");
  }
}

}  // namespace accelsched::cli
