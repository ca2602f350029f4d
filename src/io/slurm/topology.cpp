#include <accelsched/io/slurm_topology.hpp>

#include <algorithm>
#include <optional>

#include "../limits.hpp"
#include "../text.hpp"
#include "layouts.hpp"

namespace accelsched::io {
namespace {

/// The KEY=VALUE pairs of a line. Keys are in lower case.
class Settings {
 public:
  explicit Settings(std::string_view text) {
    while (!text.empty()) {
      const std::size_t equals = text.find('=');
      const std::string_view key = trimmed(text.substr(0, equals));
      if (equals == std::string_view::npos || words_of(key).size() != 1) {
        throw InvalidInput(shown(text) + " is not KEY=VALUE");
      }
      text = trimmed(text.substr(equals + 1));
      const bool quoted = text.starts_with('"');
      const std::size_t end = quoted ? text.find('"', 1) : text.find_first_of(" \t");
      if (quoted && end == std::string_view::npos) throw InvalidInput("a quote is never closed");
      const std::string_view value = quoted ? text.substr(1, end - 1) : text.substr(0, end);
      if (value.find_first_of("= \t") != std::string_view::npos) {
        throw InvalidInput(shown(value) + " cannot be the value of " + shown(key));
      }
      if (!values_.emplace(lower_case(key), value).second) {
        throw InvalidInput(shown(key) + " is given twice");
      }
      text = trimmed(text.substr(value.size() + (quoted ? 2 : 0)));
    }
  }

  std::optional<std::string_view> take(const std::string& key) {
    const auto taken = values_.extract(key);
    return taken ? std::optional{taken.mapped()} : std::nullopt;
  }

  void expect_all_taken() const {
    if (values_.empty()) return;
    throw InvalidInput("the key " + shown(values_.begin()->first) +
                       " does not belong on this line");
  }

 private:
  std::map<std::string, std::string_view> values_;
};

void read_topology_line(std::string_view text, std::size_t line, slurm::Layout& layout) {
  if (lower_case(words_of(text).front()) == "include") {
    throw InvalidInput("Include is not followed; put the included lines in its place");
  }
  Settings settings{text};
  if (const auto switch_name = settings.take("switchname")) {
    const std::string_view children = settings.take("switches").value_or("");
    const std::string_view nodes = settings.take("nodes").value_or("");
    // `scontrol show topology` gives a level, and repeats the nodes that are below an upper switch.
    const bool repeats_nodes = settings.take("level") && !children.empty();
    layout.add_switch(line, *switch_name, repeats_nodes ? "" : nodes, children);
    settings.take("linkspeed");
  } else if (const auto block_name = settings.take("blockname")) {
    layout.add_block(line, *block_name, settings.take("nodes").value_or(""));
  } else if (const auto sizes = settings.take("blocksizes")) {
    if (layout.has_block_sizes()) throw InvalidInput("BlockSizes is given twice");
    for (const std::string_view size : split(*sizes, ',')) layout.add_block_size(size);
  } else {
    throw InvalidInput(
        "a line needs SwitchName, BlockName or BlockSizes: only trees and blocks are read");
  }
  settings.expect_all_taken();
}

/// Whether the line starts an entry of `topology.yaml`, whose first key is always `topology`.
bool names_yaml_topology(const Line& line) {
  std::string key{line.text.substr(0, line.text.find(':'))};
  std::erase_if(key, [](char letter) { return contains("-[{\"' \t", {&letter, 1}); });
  return key == "topology" && contains(line.text, ":");
}

}  // namespace

bool is_slurm_topology(const TextFile& file) {
  if (!is_within(file, max_listing_mib)) return false;
  const TextFile plain = as_plain_text(file);
  const std::vector<Line> lines = lines_of(plain, "#");
  return std::any_of(lines.begin(), lines.end(), [](const Line& line) {
    const std::string key = lower_case(trimmed(line.text.substr(0, line.text.find('='))));
    return names_yaml_topology(line) || key == "switchname" || key == "blockname" ||
           key == "blocksizes" || key == "ringname";
  });
}

Network parse_slurm_topology(const TextFile& file, std::string_view topology) {
  expect_within(file, max_listing_mib);
  const TextFile plain = as_plain_text(file);
  const std::vector<Line> lines = lines_of(plain, "#");
  if (std::ranges::any_of(lines, names_yaml_topology)) return slurm::yaml_network(plain, topology);
  if (!topology.empty()) {
    throw FileError(file.name, "is no topology.yaml, so it has no topology " + shown(topology));
  }
  slurm::Layout layout;
  for (auto line = lines.begin(); line != lines.end(); ++line) {
    const std::size_t start = line->number;
    std::string text{line->text};
    while (text.ends_with('\\')) {
      if (++line == lines.end()) throw FileError(file.name, start, 0, "no line follows the '\\'");
      text.pop_back();
      text += line->text;
    }
    at_line(file, start, [&] { read_topology_line(text, start, layout); });
  }
  return layout.network(file);
}

}  // namespace accelsched::io
