// Slurm's topology.yaml: a list of named topologies, of which a partition uses one.

#include <algorithm>
#include <initializer_list>
#include <sstream>

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include "../limits.hpp"
#include "../text.hpp"
#include "layouts.hpp"

namespace accelsched::io::slurm {
namespace {

struct IgnoredEvents : YAML::EventHandler {
  using Mark = const YAML::Mark&;
  using Text = const std::string&;
  void OnDocumentStart(Mark) override {}
  void OnDocumentEnd() override {}
  void OnNull(Mark, YAML::anchor_t) override {}
  void OnAlias(Mark, YAML::anchor_t) override {}
  void OnScalar(Mark, Text, YAML::anchor_t, Text) override {}
  void OnSequenceStart(Mark, Text, YAML::anchor_t, YAML::EmitterStyle::value) override {}
  void OnSequenceEnd() override {}
  void OnMapStart(Mark, Text, YAML::anchor_t, YAML::EmitterStyle::value) override {}
  void OnMapEnd() override {}
};

/// At a stray comma, `YAML::LoadAll` finds empty documents until memory runs out.
void expect_few_documents(const TextFile& file) {
  constexpr int most = 100;
  std::istringstream text{file.text};
  YAML::Parser parser{text};
  IgnoredEvents events;
  for (int count = 0; parser.HandleNextDocument(events); ++count) {
    if (count == most) throw FileError(file.name, "has a stray comma, or over 100 documents");
  }
}

class YamlReader {
 public:
  explicit YamlReader(const TextFile& file) : file_(file) {}

  [[nodiscard]] Network read(std::string_view name) const {
    expect_few_documents(file_);
    const std::vector<YAML::Node> documents = YAML::LoadAll(file_.text);
    const auto has_content = [](const YAML::Node& document) { return !document.IsNull(); };
    const auto root = std::ranges::find_if(documents, has_content);
    if (std::ranges::count_if(documents, has_content) != 1 || !root->IsSequence()) {
      throw FileError(file_.name, "should be one list, whose entries start with '- topology:'");
    }
    const YAML::Node topology = choose(*root, name);
    if (topology["tree"].IsDefined()) return tree(topology["tree"]);
    if (topology["block"].IsDefined()) return blocks(topology["block"]);
    if (is_flat(topology)) return {};
    fail(topology, "topology " + shown(text(topology, "topology")) +
                       " is no tree, block or flat one, and only those are read");
  }

 private:
  static std::size_t line_of(const YAML::Node& node) {
    return static_cast<std::size_t>(node.Mark().line + 1);
  }

  static bool is_flat(const YAML::Node& topology) {
    const YAML::Node flat = topology["flat"];
    return flat.IsDefined() && (flat.IsMap() || flat.as<bool>());
  }

  [[noreturn]] void fail(const YAML::Node& where, const std::string& cause) const {
    throw FileError(file_.name, line_of(where), 0, cause);
  }

  void expect_keys(const YAML::Node& map, std::initializer_list<std::string_view> known) const {
    const std::string listed = joined(std::span{known.begin(), known.size()});
    if (!map.IsMap()) fail(map, "expected the keys " + listed);
    std::set<std::string> seen;
    for (const auto& entry : map) {
      const std::string& key = entry.first.Scalar();
      if (std::ranges::find(known, key) == known.end())
        fail(entry.first, shown(key) + " is not one of " + listed);
      if (!seen.insert(key).second) fail(entry.first, shown(key) + " is given twice");
    }
  }

  /// The key's one value; empty if it has none.
  [[nodiscard]] std::string text(const YAML::Node& map, const std::string& key) const {
    const YAML::Node value = map[key];
    if (!value.IsDefined() || value.IsNull()) return {};
    if (!value.IsScalar()) fail(value, key + " should be one piece of text, such as n[1-4],n7");
    return value.Scalar();
  }

  /// The key's list; empty if it has none.
  [[nodiscard]] YAML::Node list(const YAML::Node& map, const std::string& key) const {
    const YAML::Node value = map[key];
    if (!value.IsDefined() || value.IsNull()) return YAML::Node{YAML::NodeType::Sequence};
    if (!value.IsSequence()) fail(value, key + " should be a list");
    return value;
  }

  /// As in Slurm, the default is the first with `cluster_default`, or else the first of all.
  [[nodiscard]] YAML::Node choose(const YAML::Node& all, std::string_view wanted) const {
    std::vector<YAML::Node> matches;
    std::set<std::string> names;
    for (const YAML::Node& each : all) {
      expect_keys(each, {"topology", "cluster_default", "enable_one_node_select", "tree", "block",
                         "flat", "ring", "torus3d"});
      const std::string name = text(each, "topology");
      if (name.empty()) fail(each, "a topology needs a name");
      if (!names.insert(name).second) fail(each, shown(name) + " is defined twice");
      std::size_t kinds = is_flat(each) ? 1 : 0;
      for (const char* kind : {"tree", "block", "ring", "torus3d"})
        kinds += each[kind].IsDefined() ? 1U : 0U;
      if (kinds != 1) fail(each, shown(name) + " needs one of tree, block, flat, ring and torus3d");
      const YAML::Node is_default = each["cluster_default"];
      if (wanted.empty() ? is_default.IsDefined() && is_default.as<bool>() : name == wanted)
        matches.push_back(each);
    }
    if (!matches.empty()) return matches.front();
    if (names.empty()) throw FileError(file_.name, "defines no topology");
    if (wanted.empty()) return all[0];
    throw FileError(file_.name, "has no topology " + shown(wanted) + ", only " +
                                    printable(joined(std::vector(names.begin(), names.end()))));
  }

  [[nodiscard]] Network tree(const YAML::Node& tree) const {
    expect_keys(tree, {"switches"});
    Layout layout;
    for (const YAML::Node& each : list(tree, "switches")) {
      expect_keys(each, {"switch", "nodes", "children"});
      at_line(file_, line_of(each), [&] {
        layout.add_switch(line_of(each), text(each, "switch"), text(each, "nodes"),
                          text(each, "children"));
      });
    }
    return layout.network(file_);
  }

  [[nodiscard]] Network blocks(const YAML::Node& block) const {
    expect_keys(block, {"block_sizes", "blocks"});
    Layout layout;
    for (const YAML::Node& size : list(block, "block_sizes"))
      at_line(file_, line_of(size), [&] { layout.add_block_size(size.Scalar()); });
    for (const YAML::Node& each : list(block, "blocks")) {
      expect_keys(each, {"block", "nodes"});
      at_line(file_, line_of(each),
              [&] { layout.add_block(line_of(each), text(each, "block"), text(each, "nodes")); });
    }
    return layout.network(file_);
  }

  const TextFile& file_;
};

}  // namespace

Network yaml_network(const TextFile& file, std::string_view topology) {
  expect_within(file, max_settings_mib);
  try {
    return YamlReader{file}.read(topology);
  } catch (const YAML::Exception& error) {
    throw FileError(file.name, static_cast<std::size_t>(error.mark.line + 1), 0,
                    "the YAML cannot be read: " + printable(error.msg));
  }
}

}  // namespace accelsched::io::slurm
