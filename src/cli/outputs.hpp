#pragma once

#include <algorithm>
#include <filesystem>
#include <initializer_list>
#include <string>
#include <vector>

#include <accelsched/io/file_error.hpp>

namespace accelsched::cli {

/// What `-` stands for.
inline constexpr std::string_view standard_input = "/dev/stdin";
inline constexpr std::string_view standard_output = "/dev/fd/1";

inline bool is_same_file(const std::string& one, const std::string& other) {
  namespace fs = std::filesystem;
  if (one.empty() || other.empty()) return false;
  std::error_code failed;
  if (fs::exists(one, failed))
    return fs::is_regular_file(one, failed) && fs::equivalent(one, other, failed);
  return fs::absolute(one).lexically_normal() == fs::absolute(other).lexically_normal();
}

/// Throws if writing an output would destroy an input or another output. Empty paths are skipped.
inline void expect_separate(const std::vector<std::string>& inputs,
                            std::initializer_list<std::string> outputs) {
  if (std::ranges::count(inputs, standard_input) > 1)
    throw InvalidInput("only one file can come from standard input");
  if (std::ranges::count(outputs, standard_output) > 1)
    throw InvalidInput("only one file can go to standard output");
  for (const std::string* output = outputs.begin(); output != outputs.end(); ++output) {
    for (const std::string& input : inputs) {
      if (is_same_file(*output, input))
        throw io::FileError(*output, "is an input, and would be overwritten");
    }
    for (const std::string* earlier = outputs.begin(); earlier != output; ++earlier) {
      if (is_same_file(*earlier, *output)) throw io::FileError(*output, "is named for two outputs");
    }
  }
}

}  // namespace accelsched::cli
