#include "host_list.hpp"

#include <fmt/format.h>

#include "../text.hpp"

namespace accelsched::io::slurm {
namespace {

using Names = std::vector<std::string>;

constexpr std::uint64_t max_range = 65'536;  // Slurm's own limit
constexpr std::size_t max_name_size = 255;
constexpr std::size_t max_brackets = 8;  // each copies all the names so far

void expect_room(std::size_t count, std::size_t most) {
  if (count > most) throw InvalidInput("the lists expand to too many names: over 1,048,576");
}

/// Expands the text between brackets, such as `08-10,15`. Numbers are padded with zeros to the
/// width of their range's lower bound.
Names numbers_in(std::string_view group, std::size_t most) {
  Names numbers;
  for (const std::string_view range : split(group, ',')) {
    const std::vector<std::string_view> bounds = split(range, '-');
    const auto low = whole_number(bounds.front(), INT64_MAX);
    const auto high = whole_number(bounds.back(), INT64_MAX);
    if (!low || !high || bounds.size() > 2 || bounds.front().size() > max_name_size) {
      throw InvalidInput(shown(range) + " is not a number or a range of numbers");
    }
    if (*high < *low) throw InvalidInput("the range " + shown(range) + " runs backwards");
    if (*high - *low >= max_range) {
      throw InvalidInput("the range " + shown(range) + " has more than 65536 names");
    }
    expect_room(numbers.size() + (*high - *low + 1), most);
    for (std::uint64_t number = *low; number <= *high; ++number) {
      numbers.push_back(fmt::format("{:0{}}", number, bounds.front().size()));
    }
  }
  return numbers;
}

Names product(const Names& starts, const Names& ends, std::size_t most) {
  expect_room(starts.size() * ends.size(), most);
  Names names;
  for (const std::string& start : starts) {
    for (const std::string& end : ends) {
      if (start.size() + end.size() > max_name_size) {
        throw InvalidInput("a name is longer than 255 characters");
      }
      names.push_back(start + end);
    }
  }
  return names;
}

/// Takes one item off the front of the list.
Names take_item(std::string_view& rest, std::size_t most) {
  Names names{""};
  std::size_t brackets = 0;
  while (!rest.empty() && rest.front() != ',') {
    if (rest.front() == ']') throw InvalidInput("a ']' closes no '['");
    if (rest.front() == '[') {
      if (++brackets > max_brackets) throw InvalidInput("a name has over 8 pairs of brackets");
      const std::size_t close = rest.find(']');
      if (close == std::string_view::npos) throw InvalidInput("a '[' is never closed");
      names = product(names, numbers_in(rest.substr(1, close - 1), most), most);
      rest.remove_prefix(close + 1);
    } else {
      const std::string_view text = rest.substr(0, rest.find_first_of(",[]"));
      names = product(names, {std::string(text)}, most);
      rest.remove_prefix(text.size());
    }
  }
  return names;
}

}  // namespace

Names expand_host_list(std::string_view list, std::size_t most) {
  Names names;
  while (!list.empty()) {
    if (list.front() == ',') {
      list.remove_prefix(1);
      continue;
    }
    for (std::string& name : take_item(list, most - names.size())) names.push_back(std::move(name));
  }
  return names;
}

}  // namespace accelsched::io::slurm
