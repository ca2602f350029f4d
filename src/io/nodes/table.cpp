// A table of nodes: openb's columns, or plainer ones, and labels.

#include <algorithm>
#include <array>

#include "../jobs/cells.hpp"
#include "../table.hpp"
#include "../text.hpp"
#include "formats.hpp"

namespace accelsched::io::nodes {
namespace {

/// Each field, and the columns that hold it unless the options say otherwise.
constexpr std::array<std::pair<std::string_view, std::string_view>, 7> node_fields{{
    {"name", "sn|node|name"},
    {"gpus", "gpu|gpus"},
    {"model", "model|gpu_model"},
    {"cpus", "cpu_milli|cpus|cpu"},
    {"memory", "memory_mib|memory"},
    {"partition", "partition|partitions"},
    {"features", "features|feature"},
}};

class NodeTable {
 public:
  NodeTable(const TextFile& file, const ClusterOptions& options)
      : options_(options), table_(file, required()) {
    for (const auto& [key, column] : options.columns) {
      const bool is_field =
          std::ranges::count(node_fields, key, [](const auto& it) { return it.first; }) != 0;
      if (const auto found = is_field ? std::nullopt : use(key))
        labels_.emplace_back(column_name(key), *found);
    }
    for (const std::string& name : table_.unused_columns())
      labels_.emplace_back(name, table_.find_exactly(name).value());
  }

  std::vector<std::string> read_into(const TextFile& file, NodeList& nodes) {
    while (table_.next_row()) at_line(file, table_.line(), [&] { nodes.add(read_row()); });
    std::vector<std::string> keys;
    keys.reserve(labels_.size());
    for (const auto& label : labels_) keys.push_back(label.first);
    return keys;
  }

 private:
  using Column = std::optional<Table::Column>;

  /// The names of the columns that may hold the field, joined by bars, and its unit if one is
  /// given.
  [[nodiscard]] std::pair<std::string, std::string> source_of(std::string_view field) const {
    const auto given = options_.columns.find(std::string(field));
    if (given == options_.columns.end()) {
      const auto* const usual =
          std::ranges::find(node_fields, field, [](const auto& it) { return it.first; });
      return {std::string(usual->second), ""};
    }
    const bool has_units = field == "memory" || field == "cpus";
    const std::size_t colon = has_units ? given->second.rfind(':') : std::string::npos;
    return {column_name(given->second.substr(0, colon)),
            colon != std::string::npos ? given->second.substr(colon + 1) : ""};
  }

  std::vector<std::string_view> required() {
    required_ = {source_of("name").first, source_of("gpus").first};
    if (std::ranges::count(required_, "_") != 0)
      throw InvalidInput("the nodes' name and gpus cannot be left unread");
    for (const auto& given : options_.columns) required_.push_back(source_of(given.first).first);
    std::erase(required_, "_");
    return {required_.begin(), required_.end()};
  }

  Column use(std::string_view field) { return table_.find_column(source_of(field).first); }

  template <class Read>
  auto read_cell(Column column, Read read) const -> decltype(read(std::string_view{})) {
    const std::string_view text = column ? table_.optional_text(*column) : "";
    try {
      return text.empty() ? decltype(read(text)){} : read(text);
    } catch (const FileError&) {
      throw;  // it says where already
    } catch (const InvalidInput& error) {
      table_.fail(*column, error.what());
    }
  }

  [[nodiscard]] double cpu_unit() const {
    const std::string unit = source_of("cpus").second;
    if (!unit.empty() && unit != "milli")
      throw InvalidInput(shown(unit) + " is not a unit of CPUs: milli");
    return !unit.empty() || (cpus_ && table_.name_of(*cpus_) == "cpu_milli") ? 1000 : 1;
  }

  [[nodiscard]] double memory_unit() const {
    const std::string unit = source_of("memory").second;
    return size_unit(unit.empty() ? "MiB" : unit);
  }

  [[nodiscard]] slurm::Gres read_gpus() const {
    const std::vector<std::string_view> counts = split(table_.text(*gpus_), '|');
    const std::vector<std::string_view> models =
        split(model_ ? table_.optional_text(*model_) : "", '|');
    if (counts.size() != models.size())
      table_.fail(*gpus_, "there must be a count for each model, as 4|2 for A100|T4");
    slurm::Gres gres;
    for (std::size_t at = 0; at < counts.size(); ++at) {
      const std::int64_t count = table_.whole_number(*gpus_, counts[at], max_devices_per_node);
      if (count != 0) gres.gpus.emplace_back(slurm::model_named(models[at]), count);
    }
    return gres;
  }

  [[nodiscard]] Entry read_row() const {
    const bool point_may_group = table_.separator() == ';';
    const auto list = [](std::string_view text) { return names_in(text, "|,"); };
    const auto cpu_count = [&](std::string_view text) {
      if (cpu_unit_ == 1) return read_count(text, {1, point_may_group});
      return Quantity::ratio(table_.whole_number(*cpus_, 1'000'000'000), 1000);
    };
    const auto size = [&](std::string_view text) {
      return read_size(text, {memory_unit_, point_may_group});
    };
    Entry entry{.name = table_.row_name(*name_),
                .resources = {cpus(read_cell(cpus_, cpu_count)), memory(read_cell(memory_, size))},
                .gres = read_gpus(),
                .partitions = read_cell(partition_, list),
                .features = read_cell(features_, list)};
    for (const auto& [key, column] : labels_) {
      if (!table_.cell(column).empty()) entry.labels.emplace(key, composed(table_.cell(column)));
    }
    return entry;
  }

  const ClusterOptions& options_;
  std::vector<std::string> required_;
  Table table_;
  Column name_ = use("name");
  Column gpus_ = use("gpus");
  Column model_ = use("model");
  Column cpus_ = use("cpus");
  Column memory_ = use("memory");
  Column partition_ = use("partition");
  Column features_ = use("features");
  double cpu_unit_ = cpu_unit();
  double memory_unit_ = memory_unit();
  std::vector<std::pair<std::string, Table::Column>> labels_;
};

}  // namespace

std::vector<std::string> read_table(const TextFile& file, const ClusterOptions& options,
                                    NodeList& nodes) {
  return NodeTable{file, options}.read_into(file, nodes);
}

}  // namespace accelsched::io::nodes
