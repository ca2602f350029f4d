// Nodes and partitions, as `scontrol show` and `sinfo` list them.

#include <algorithm>
#include <optional>

#include <boost/algorithm/string/case_conv.hpp>

#include "../csv.hpp"
#include "../jobs/cells.hpp"
#include "../json_file.hpp"
#include "../limits.hpp"
#include "../slurm/host_list.hpp"
#include "../text.hpp"
#include "formats.hpp"

namespace accelsched::io::nodes {
namespace {

constexpr std::string_view list_nodes = "; list the nodes with: scontrol show nodes";
constexpr std::size_t max_listed_names = std::size_t{1} << 22U;
constexpr std::uint64_t max_cpus = 1'000'000;
constexpr std::uint64_t max_mebibytes = std::uint64_t{1} << 40U;
constexpr std::size_t max_lines_above_sinfo = 50;

/// A record's values by key.
class Values {
 public:
  /// A key's first value counts, since free text such as `Reason` comes last and may look like
  /// more.
  void add(std::string_view key, std::string_view value) { values_.emplace(key, value); }

  /// The value of the first of the keys that is there. `(null)` reads as empty.
  [[nodiscard]] std::optional<std::string_view> find(
      std::initializer_list<std::string_view> keys) const {
    for (const std::string_view key : keys) {
      if (const auto found = values_.find(key); found != values_.end())
        return found->second == "(null)" ? "" : found->second;
    }
    return std::nullopt;
  }

  [[nodiscard]] bool is_blank(std::string_view key) const {
    return values_.contains(key) && values_.at(key).empty();
  }

  [[nodiscard]] std::string_view get(std::initializer_list<std::string_view> keys) const {
    if (const auto value = find(keys)) return *value;
    throw InvalidInput("there is no " + std::string(*keys.begin()) + std::string(list_nodes));
  }

  [[nodiscard]] std::uint64_t count(std::initializer_list<std::string_view> keys,
                                    std::uint64_t most) const {
    if (const auto value = whole_number(get(keys), most)) return *value;
    throw InvalidInput(std::string(*keys.begin()) + ' ' + shown(get(keys)) +
                       " is not one whole number" + std::string(list_nodes));
  }

 private:
  std::map<std::string_view, std::string_view> values_;
};

/// Calls `read(values)` for each record, which runs from one `key` to the next.
template <class Read>
void for_each_record(const TextFile& file, std::string_view key, Read read) {
  expect_few_enough_lines(file);
  const TextFile plain = as_plain_text(file);
  std::optional<Values> record;
  std::size_t first_line = 0;
  const auto finish = [&] {
    if (record) at_line(file, first_line, [&] { read(*record); });
  };
  for (const Line& line : lines_of(plain)) {
    if (line.text.starts_with(key)) {
      finish();
      record.emplace();
      first_line = line.number;
    }
    for (const std::string_view word : words_of(line.text)) {
      const std::size_t equals = word.find('=');
      if (record && equals != std::string_view::npos)
        record->add(word.substr(0, equals), word.substr(equals + 1));
    }
  }
  finish();
}

ResourceVector resources_of(std::uint64_t cpu_count, std::uint64_t mebibytes) {
  return {cpus(Quantity{cpu_count}), memory(1_MiB * static_cast<std::int64_t>(mebibytes))};
}

/// The state is in any of Slurm's spellings: `MIXED+DRAIN`, `drng`, `down*`.
bool is_out_of_service(std::string_view state) {
  const std::string text = lower_case(state);
  const auto says = [&](std::string_view word) { return contains(text, word); };
  return (says("down") && !says("power")) || says("drain") || says("drng") || says("fail") ||
         says("futr") || says("future");
}

/// The cells of a line of `sinfo`'s, in whose format the user chooses what stands between them.
std::vector<std::string> sinfo_cells(std::string_view line, std::string_view header) {
  const std::size_t separator = header.find_first_of("|,;\t");
  if (separator == std::string_view::npos) return names_in(line, " ");
  const TextFile row{"", std::string(line)};
  CsvRecord record;
  try {
    CsvReader{row, header[separator]}.next(record);
  } catch (const FileError&) {
    return {std::string(line)};
  }
  return record.fields;
}

/// The names in upper case; none unless the line is the header.
std::vector<std::string> sinfo_header_in(std::string_view line) {
  std::vector<std::string> names = sinfo_cells(line, line);
  for (std::string& name : names) boost::to_upper(name, std::locale::classic());
  const auto has = [&](const char* name) { return std::ranges::count(names, name) != 0; };
  const bool is_header = (has("NODELIST") || has("HOSTNAMES")) && !has("GPU") && !has("GPUS");
  return is_header && names.size() > 1 ? names : std::vector<std::string>{};
}

bool is_sinfo_header(std::string_view line) { return !sinfo_header_in(line).empty(); }

}  // namespace

bool has_scontrol_records(const TextFile& file, std::string_view key) {
  const std::size_t at = file.text.find(key);
  if (at == std::string::npos) return false;
  const std::size_t line = file.text.find_last_of("\r\n", at) + 1;
  return trimmed(std::string_view{file.text}.substr(line, at - line)).empty();
}

void read_scontrol_nodes(const TextFile& file, NodeList& nodes) {
  for_each_record(file, "NodeName=", [&](const Values& node) {
    const std::uint64_t cpu_count =
        node.count({node.find({"CPUEfctv"}) ? "CPUEfctv" : "CPUTot"}, max_cpus);
    const std::uint64_t mebibytes = node.count({"RealMemory"}, max_mebibytes);
    const std::uint64_t set_aside =
        node.find({"MemSpecLimit"}) ? node.count({"MemSpecLimit"}, mebibytes) : 0;
    nodes.add({.name = std::string(node.get({"NodeName"})),
               .resources = resources_of(cpu_count, mebibytes - set_aside),
               .gres = slurm::read_gres(node.get({"Gres"})),
               .partitions = names_in(node.find({"Partitions"}).value_or(""), ","),
               .features = names_in(node.find({"AvailableFeatures", "Features"}).value_or(""), ","),
               .is_out_of_service = is_out_of_service(node.get({"State"}))});
  });
}

void read_scontrol_partitions(const TextFile& file, NodeList& nodes,
                              std::map<std::string, Duration>& limits) {
  std::size_t names_left = max_listed_names;
  for_each_record(file, "PartitionName=", [&](const Values& partition) {
    const std::string name = composed(partition.get({"PartitionName"}));
    const auto limit = partition.find({"MaxTime"});
    const auto list = partition.find({"Nodes"});
    if (!limit || !list)
      throw InvalidInput(
          "MaxTime or Nodes is missing; list the partitions with: scontrol show partition");
    if (!leading_digits(*limit).empty()) limits[name] = read_duration(*limit, {time_unit("min")});
    for (const std::string& host : slurm::expand_host_list(*list, names_left)) {
      --names_left;
      if (Entry* node = nodes.find(host)) node->partitions.push_back(name);
    }
  });
}

bool is_sinfo_table(const TextFile& file) {
  std::string_view rest = std::string_view{file.text}.substr(0, std::size_t{1} << 16U);
  for (std::size_t line = 0; line <= max_lines_above_sinfo && !rest.empty(); ++line) {
    if (is_sinfo_header(take_line(rest))) return true;
  }
  return false;
}

void read_sinfo_table(const TextFile& file, NodeList& nodes) {
  expect_few_enough_lines(file);
  const TextFile plain = as_plain_text(file);
  const std::vector<Line> lines = lines_of(plain);
  auto line = std::ranges::find_if(lines, is_sinfo_header, &Line::text);
  if (line == lines.end()) return;
  const std::string_view header = line->text;
  const std::vector<std::string> names = sinfo_header_in(header);
  std::size_t names_left = max_listed_names;
  const auto read_row = [&](const std::vector<std::string>& cells) {
    if (std::ranges::all_of(cells, [](const std::string& cell) { return cell.empty(); })) return;
    if (cells.size() != names.size())
      throw InvalidInput("the row has other fields than the header" + std::string(list_nodes));
    Values row;
    for (std::size_t at = 0; at < cells.size(); ++at) row.add(names[at], cells[at]);
    if (row.is_blank("GRES")) throw InvalidInput("GRES is empty, where sinfo writes (null)");
    const std::uint64_t cpu_count = row.count({"CPUS"}, max_cpus);
    // A star marks the default partition.
    Entry entry{
        .resources = resources_of(cpu_count, row.count({"MEMORY"}, max_mebibytes)),
        .gres = slurm::read_gres(row.get({"GRES"})),
        .partitions = names_in(row.find({"PARTITION"}).value_or(""), ",*"),
        .features = names_in(row.find({"AVAIL_FEATURES", "ACTIVE_FEATURES"}).value_or(""), ","),
        .is_out_of_service = is_out_of_service(row.find({"STATE"}).value_or(""))};
    for (std::string& name :
         slurm::expand_host_list(row.get({"NODELIST", "HOSTNAMES"}), names_left)) {
      --names_left;
      entry.name = std::move(name);
      if (!entry.partitions.empty() || nodes.find(entry.name) == nullptr) nodes.add(entry);
    }
  };
  while (++line != lines.end())
    at_line(file, line->number, [&] { read_row(sinfo_cells(line->text, header)); });
}

void read_sinfo_json(const TextFile& file, NodeList& nodes) {
  const auto read = [&](const nlohmann::json& node) {
    const auto cpu_count =
        count_at(node, node.contains("effective_cpus") ? "effective_cpus" : "cpus", max_cpus);
    const auto mebibytes = count_at(node, "real_memory", max_mebibytes);
    if (!cpu_count || !mebibytes || !node.contains("gres"))
      throw InvalidInput("'cpus', 'real_memory' or 'gres' is missing" + std::string(list_nodes));
    nodes.add({.name = text_at(node, "name"),
               .resources = resources_of(*cpu_count, *mebibytes),
               .gres = slurm::read_gres(text_at(node, "gres")),
               .partitions = texts_at(node, "partitions"),
               .features = texts_at(node, "features"),
               .is_out_of_service = is_out_of_service(joined(texts_at(node, "state")) +
                                                      joined(texts_at(node, "state_flags")))});
  };
  if (!for_each_item(file, "nodes", {}, read).contains("nodes"))
    throw FileError(file.name, "is JSON with no list of 'nodes'" + std::string(list_nodes));
}

}  // namespace accelsched::io::nodes
