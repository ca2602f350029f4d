#include "fields.hpp"

#include <array>
#include <cmath>

#include "../slurm/gres.hpp"
#include "../table.hpp"
#include "../text.hpp"

namespace accelsched::io::jobs {
namespace {

std::optional<Duration> read_limit(std::string_view cell, CellFormat format) {
  const std::string word = lower_case(cell);
  if (word == "-1" || word == "-1.0" || word == "unlimited" || word == "inf") return std::nullopt;
  return read_duration(cell, format);
}

std::int32_t read_priority(std::string_view cell, CellFormat format) {
  const double value = read_number(cell, format);
  if (value == std::floor(value) && std::abs(value) <= INT32_MAX)
    return static_cast<std::int32_t>(value);
  throw InvalidInput(shown(cell) + " is not a whole number that fits 32 bits");
}

Quantity read_fraction(std::string_view cell, CellFormat format) {
  const bool is_percentage = cell.ends_with('%');
  const double part =
      read_number(trimmed(cell.substr(0, cell.size() - (is_percentage ? 1 : 0))), format) /
      (is_percentage ? 100 : 1);
  if (part < 0 || part > 1) throw InvalidInput(shown(cell) + " is not from 0 to 1, or 0% to 100%");
  return Quantity::from_units(std::llround(part * Quantity::units_per_whole));
}

bool read_flag(std::string_view cell) {
  const std::string word = lower_case(cell);
  if (word == "1" || word == "1.0" || word == "true" || word == "yes") return true;
  if (word == "0" || word == "0.0" || word == "false" || word == "no") return false;
  throw InvalidInput(shown(cell) + " is not 1, 0, true, false, yes or no");
}

std::size_t read_nodes(std::string_view cell, CellFormat format) {
  const Quantity count = read_count(cell, format);
  if (count.units() % Quantity::units_per_whole != 0)
    throw InvalidInput(shown(cell) + " is not a whole number");
  return static_cast<std::size_t>(count.units() / Quantity::units_per_whole);
}

std::vector<std::string> read_models(std::string_view cell) {
  std::vector<std::string> models = names_in(cell, "|");
  for (std::string& model : models) model = slurm::model_named(model);
  return models;
}

using Cell = std::string_view;
constexpr std::array all_fields{
    Field{"job", Need::guarded, Measure::none,
          [](Row& job, Cell cell, CellFormat) { job.name = cell; }},
    Field{"submit", Need::required, Measure::time,
          [](Row& job, Cell cell, CellFormat as) { job.submit = read_time(cell, as); }},
    Field{"duration", Need::guarded, Measure::time,
          [](Row& job, Cell cell, CellFormat as) { job.duration = read_duration(cell, as); }},
    Field{"gpus", Need::guarded, Measure::none,
          [](Row& job, Cell cell, CellFormat as) { job.gpus = read_gpus(cell, as); }},
    Field{"limit", Need::guarded, Measure::time,
          [](Row& job, Cell cell, CellFormat as) { job.limit = read_limit(cell, as); }},
    Field{"queue", Need::guarded, Measure::none,
          [](Row& job, Cell cell, CellFormat) { job.queue = composed(cell); }},
    Field{"priority", Need::guarded, Measure::none,
          [](Row& job, Cell cell, CellFormat as) { job.priority = read_priority(cell, as); }},
    Field{"cpus", Need::guarded, Measure::none,
          [](Row& job, Cell cell, CellFormat as) { job.cpus = read_count(cell, as); }},
    Field{"memory", Need::guarded, Measure::size,
          [](Row& job, Cell cell, CellFormat as) { job.memory = read_size(cell, as); }},
    Field{
        "checkpoint", Need::guarded, Measure::time,
        [](Row& job, Cell cell, CellFormat as) { job.checkpoint_interval = read_limit(cell, as); }},
    Field{"used", Need::guarded, Measure::none,
          [](Row& job, Cell cell, CellFormat as) { job.used = read_fraction(cell, as); }},
    Field{"best_effort", Need::guarded, Measure::none,
          [](Row& job, Cell cell, CellFormat) { job.best_effort = read_flag(cell); }},
    Field{"preemptible", Need::optional, Measure::none,
          [](Row& job, Cell cell, CellFormat) { job.preemptible = read_flag(cell); }},
    Field{"start", Need::optional, Measure::time,
          [](Row& job, Cell cell, CellFormat as) { job.started = read_time(cell, as); }},
    Field{"end", Need::optional, Measure::time,
          [](Row& job, Cell cell, CellFormat as) { job.end = read_time(cell, as); }},
    Field{"nodes", Need::optional, Measure::none,
          [](Row& job, Cell cell, CellFormat as) { job.nodes = read_nodes(cell, as); }},
    Field{"gpus_per_node", Need::optional, Measure::none,
          [](Row& job, Cell cell, CellFormat as) { job.gpus_per_node = read_gpus(cell, as); }},
    Field{"model", Need::optional, Measure::none,
          [](Row& job, Cell cell, CellFormat) { job.models = read_models(cell); },
          "model|gpu_model|gpu_spec"},
    Field{"partition", Need::optional, Measure::none,
          [](Row& job, Cell cell, CellFormat) { job.partitions = names_in(cell, "|,"); }},
    Field{"constraint", Need::optional, Measure::none,
          [](Row& job, Cell cell, CellFormat) { job.labels = slurm::read_constraint(cell); },
          "constraint|constraints"},
    Field{"required_level", Need::optional, Measure::none,
          [](Row& job, Cell cell, CellFormat) { job.required_level = column_name(cell); }},
};

}  // namespace

std::span<const Field> fields() { return all_fields; }

}  // namespace accelsched::io::jobs
