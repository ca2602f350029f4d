#include <accelsched/io/openb.hpp>

#include <unordered_map>

#include "limits.hpp"
#include "table.hpp"
#include "text.hpp"

namespace accelsched::io {
namespace {

constexpr std::int64_t milli = 1000;
constexpr std::int64_t max_cpu_milli = 1'000'000 * milli;
constexpr std::int64_t max_memory_mib = std::int64_t{1} << 40U;
constexpr auto max_gpus = static_cast<std::int64_t>(max_devices_per_node);

/// The columns that nodes and tasks have in common.
class ScalarColumns {
 public:
  explicit ScalarColumns(const Table& table)
      : cpu_(table.column("cpu_milli")), memory_(table.column("memory_mib")) {}

  [[nodiscard]] ResourceVector read(const Table& table) const {
    return {cpus(Quantity::ratio(table.whole_number(cpu_, max_cpu_milli), milli)),
            memory(1_MiB * table.whole_number(memory_, max_memory_mib))};
  }

 private:
  Table::Column cpu_;
  Table::Column memory_;
};

std::vector<std::string> read_models(const Table& table, Table::Column column) {
  const std::string_view list = table.optional_text(column);
  if (list.empty()) return {};
  std::vector<std::string> models;
  for (const std::string_view model : split(list, '|')) {
    if (model.empty()) table.fail(column, "the list has an empty model name");
    models.push_back(composed(model));
  }
  return models;
}

}  // namespace

std::vector<NodeSpec> parse_openb_nodes(const TextFile& file) {
  Table table{file, {"sn", "cpu_milli", "memory_mib", "gpu", "model"}};
  const ScalarColumns scalars{table};
  const auto name = table.column("sn");
  const auto count = table.column("gpu");
  const auto model = table.column("model");

  std::vector<NodeSpec> nodes;
  // Devices take most of the memory, so they are made once their total is known.
  std::vector<std::pair<std::int64_t, std::string>> devices;
  std::size_t total = 0;
  std::unordered_map<std::string, std::size_t> line_of;
  while (table.next_row()) {
    const auto [first, is_new] = line_of.emplace(table.row_name(name), table.line());
    if (!is_new) {
      table.fail(name,
                 shown(first->first) + " is on line " + std::to_string(first->second) + " too");
    }
    nodes.push_back({.name = table.text(name), .resources = scalars.read(table)});
    devices.emplace_back(table.whole_number(count, max_gpus), composed(table.optional_text(model)));
    total += static_cast<std::size_t>(devices.back().first);
    at_line(file, table.line(), [&] { expect_cluster_size(nodes.size(), total); });
  }
  if (nodes.empty()) throw FileError(file.name, "lists no nodes");
  for (std::size_t at = 0; at < nodes.size(); ++at) {
    nodes[at].devices = gpus(static_cast<int>(devices[at].first), devices[at].second);
  }
  return nodes;
}

std::vector<Task> parse_openb_tasks(const TextFile& file) {
  Table table{file, {"name", "cpu_milli", "memory_mib", "num_gpu", "gpu_milli"}};
  const ScalarColumns scalars{table};
  const auto name = table.column("name");
  const auto count = table.column("num_gpu");
  const auto share = table.column("gpu_milli");
  table.expect_no_misspelling({"gpu_spec"});
  const auto models = table.find_column("gpu_spec");

  std::vector<Task> tasks;
  tasks.reserve(most_rows_in(file, 10));
  while (table.next_row()) {
    Task task{table.row_name(name), {.resources = scalars.read(table)}};
    DeviceRequest asked{.count = static_cast<std::size_t>(table.whole_number(count, max_gpus)),
                        .share = 0};
    if (asked.count > 0 || !table.optional_text(share).empty()) {
      asked.share = Quantity::ratio(table.whole_number(share, milli), milli);
    }
    if ((asked.count == 0) != asked.share.is_zero()) {
      table.fail(share, "must be 0 when num_gpu is 0, and from 1 to 1000 when it is not");
    }
    if (models) asked.models = read_models(table, *models);
    task.request.devices.add(std::move(asked));
    tasks.push_back(std::move(task));
  }
  return tasks;
}

std::string format_placements(std::span<const TaskPlacement> placements) {
  std::string text = "task,node,devices\n";
  for (const TaskPlacement& row : placements) {
    text += csv_field(row.task) + ',' + csv_field(row.node) + ',' + to_string(row.devices, '|');
    text += '\n';
  }
  return text;
}

}  // namespace accelsched::io
