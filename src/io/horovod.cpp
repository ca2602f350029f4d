#include <accelsched/io/horovod.hpp>

#include <algorithm>
#include <set>

#include "limits.hpp"
#include "text.hpp"

namespace accelsched::io {
namespace {

constexpr std::size_t max_slots = INT32_MAX;  // ranks are C ints

bool is_name_letter(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
         (letter >= '0' && letter <= '9') || letter == '_' || letter == '.' || letter == '-';
}

/// Checks each host of a list, and that none comes twice.
class HostChecker {
 public:
  const HostSlots& checked(const HostSlots& entry) {
    const std::string& name = entry.host;
    if (name.empty() || !std::all_of(name.begin(), name.end(), is_name_letter)) {
      throw InvalidInput(shown(name) + " is not a host name: use letters, digits, _, . and -");
    }
    if (name.starts_with('-')) throw InvalidInput(shown(name) + " would be an option to ssh");
    if (entry.slots > max_slots) throw InvalidInput("host " + shown(name) + " has too many slots");
    // Horovod would give two processes there the same local rank.
    if (!names_.insert(name).second) {
      throw InvalidInput("host " + shown(name) +
                         " is listed twice; list it once, with all its slots");
    }
    return entry;
  }

 private:
  std::set<std::string> names_;
};

std::size_t slot_count(std::string_view text) {
  const auto count = whole_number(text, max_slots);
  if (!count) throw InvalidInput(shown(text) + " is not a number of slots");
  return *count;
}

HostSlots parse_line(std::string_view text) {
  const std::vector<std::string_view> words = words_of(text);
  std::optional<std::size_t> slots;
  for (const std::string_view word : std::span{words}.subspan(1)) {
    const std::vector<std::string_view> sides = split(word, '=');
    const std::string key = sides.size() == 2 ? lower_case(sides[0]) : "";
    if (key == "slots" && !slots) {
      slots = slot_count(sides[1]);
    } else if (key == "max_slots" || key == "max-slots") {
      slot_count(sides[1]);
    } else {
      throw InvalidInput(shown(word) + " is out of place; a line reads 'NAME slots=N'");
    }
  }
  if (!slots) throw InvalidInput(shown(words[0]) + " has no count; a line reads 'NAME slots=N'");
  return {std::string(words[0]), *slots};
}

std::string format_hosts(std::span<const HostSlots> hosts, std::string_view before_count,
                         char after) {
  if (hosts.empty()) throw InvalidInput("there are no hosts to list");
  HostChecker checker;
  std::string text;
  for (const HostSlots& entry : hosts) {
    text.append(checker.checked(entry).host).append(before_count);
    text.append(std::to_string(entry.slots)).push_back(after);
  }
  return text;
}

}  // namespace

std::vector<HostSlots> parse_host_string(std::string_view text) {
  if (text.size() > max_settings_mib << 20U) throw InvalidInput("the list of hosts is over 4 MiB");
  HostChecker checker;
  std::vector<HostSlots> hosts;
  for (const std::string_view item : split(text, ',')) {
    const std::vector<std::string_view> sides = split(item, ':');
    if (sides.size() != 2) {
      throw InvalidInput("item " + std::to_string(hosts.size() + 1) + " of the hosts, " +
                         shown(item) + ", is not NAME:SLOTS");
    }
    hosts.push_back(checker.checked({std::string(sides[0]), slot_count(sides[1])}));
  }
  return hosts;
}

std::string format_host_string(std::span<const HostSlots> hosts) {
  std::string text = format_hosts(hosts, ":", ',');
  text.pop_back();
  return text;
}

std::vector<HostSlots> parse_hostfile(const TextFile& file) {
  expect_within(file, max_listing_mib);
  const TextFile plain = as_plain_text(file);
  HostChecker checker;
  std::vector<HostSlots> hosts;
  for (const Line& line : lines_of(plain, "#")) {
    at_line(file, line.number, [&] { hosts.push_back(checker.checked(parse_line(line.text))); });
  }
  if (hosts.empty()) throw FileError(file.name, "lists no hosts");
  return hosts;
}

std::string format_hostfile(std::span<const HostSlots> hosts) {
  return format_hosts(hosts, " slots=", '\n');
}

}  // namespace accelsched::io
