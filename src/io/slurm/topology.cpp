#include <accelsched/io/slurm_topology.hpp>

#include <algorithm>
#include <bit>
#include <set>

#include "../limits.hpp"
#include "../text.hpp"
#include "host_list.hpp"
#include "layouts.hpp"

namespace accelsched::io {
namespace {

constexpr std::size_t max_names = std::size_t{1} << 20U;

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

class TopologyReader {
 public:
  void read(std::string_view text, std::size_t line) {
    if (lower_case(words_of(text).front()) == "include") {
      throw InvalidInput("Include is not followed; put the included lines in its place");
    }
    Settings settings{text};
    if (const auto switch_name = settings.take("switchname")) {
      slurm::Group& added = switches_.emplace_back(group(*switch_name, line, settings));
      added.switches = expand(settings.take("switches"));
      settings.take("linkspeed");
      settings.expect_all_taken();
      if (added.hosts.empty() == added.switches.empty()) {
        throw InvalidInput("switch " + shown(added.name) + " needs either Nodes or Switches");
      }
    } else if (const auto block_name = settings.take("blockname")) {
      blocks_.push_back(group(*block_name, line, settings));
    } else if (const auto sizes = settings.take("blocksizes")) {
      read_sizes(*sizes);
    } else {
      throw InvalidInput(
          "a line needs SwitchName, BlockName or BlockSizes: only trees and blocks are read");
    }
    settings.expect_all_taken();
    if (!switches_.empty() && !(blocks_.empty() && sizes_.empty())) {
      throw InvalidInput("a file describes switches or blocks, and not both");
    }
  }

  [[nodiscard]] Network finish(const TextFile& file) const {
    if (!switches_.empty()) return slurm::tree_network(file, switches_);
    if (!blocks_.empty()) return slurm::block_network(file, blocks_, sizes_);
    throw FileError(file.name, "defines no switch and no block");
  }

 private:
  std::vector<std::string> expand(std::optional<std::string_view> list) {
    std::vector<std::string> names = slurm::expand_host_list(list.value_or(""), names_left_);
    names_left_ -= names.size();
    return names;
  }

  slurm::Group group(std::string_view name, std::size_t line, Settings& settings) {
    if (name.empty() || name.size() > 255 || name.find_first_of("[],") != std::string_view::npos) {
      throw InvalidInput(shown(name) + " is not the name of one switch or block");
    }
    if (!names_.emplace(name).second) throw InvalidInput(shown(name) + " is defined twice");
    return {line, std::string(name), expand(settings.take("nodes"))};
  }

  void read_sizes(std::string_view list) {
    if (!sizes_.empty()) throw InvalidInput("BlockSizes is given twice");
    for (const std::string_view text : split(list, ',')) {
      const std::size_t size = whole_number(text, max_names).value_or(0);
      if (size == 0) throw InvalidInput(shown(text) + " is not a block size");
      if (!sizes_.empty() && (size <= sizes_.back() || size % sizes_.back() != 0 ||
                              !std::has_single_bit(size / sizes_.back()))) {
        throw InvalidInput("the block size " + shown(text) + " is not " +
                           std::to_string(sizes_.back()) + " times 2, 4, 8 or so on");
      }
      sizes_.push_back(size);
    }
    if (sizes_.size() > slurm::max_levels) throw InvalidInput("there are more than 16 block sizes");
  }

  std::vector<slurm::Group> switches_;
  std::vector<slurm::Group> blocks_;
  std::vector<std::size_t> sizes_;
  std::set<std::string> names_;
  std::size_t names_left_ = max_names;
};

}  // namespace

bool is_slurm_topology(const TextFile& file) {
  if (!is_within(file, max_listing_mib)) return false;
  const TextFile plain = as_plain_text(file);
  const std::vector<Line> lines = lines_of(plain, "#");
  return std::any_of(lines.begin(), lines.end(), [](const Line& line) {
    const std::string key = lower_case(trimmed(line.text.substr(0, line.text.find('='))));
    return key == "switchname" || key == "blockname" || key == "blocksizes" || key == "ringname";
  });
}

Network parse_slurm_topology(const TextFile& file) {
  expect_within(file, max_listing_mib);
  const TextFile plain = as_plain_text(file);
  const std::vector<Line> lines = lines_of(plain, "#");
  TopologyReader reader;
  for (auto line = lines.begin(); line != lines.end(); ++line) {
    const std::size_t start = line->number;
    std::string text{line->text};
    while (text.ends_with('\\')) {
      if (++line == lines.end()) throw FileError(file.name, start, 0, "no line follows the '\\'");
      text.pop_back();
      text += line->text;
    }
    at_line(file, start, [&] { reader.read(text, start); });
  }
  return reader.finish(file);
}

}  // namespace accelsched::io
