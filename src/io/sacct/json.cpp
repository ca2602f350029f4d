// The output of `sacct --json`.

#include <array>

#include "../json_file.hpp"
#include "../text.hpp"
#include "accounting.hpp"

namespace accelsched::io::sacct {
namespace {

constexpr std::uint64_t max_number = UINT32_MAX;

/// Slurm writes 0 for a time that has not come, and its largest numbers for one that never will.
std::optional<Time> time_at(const nlohmann::json& job, std::string_view path) {
  const std::uint64_t seconds = count_at(job, path, max_number).value_or(0);
  if (seconds == 0 || seconds >= max_number - 1) return std::nullopt;
  return Time{std::chrono::seconds{seconds}};
}

std::string id_of(const nlohmann::json& job) {
  const auto number = [&](std::string_view path) { return count_at(job, path, max_number); };
  const auto joined_by = [&](std::string_view whole, char mark, std::string_view part) {
    const bool is_part = number(whole).value_or(0) != 0 && number(part);
    return is_part ? std::to_string(*number(whole)) + mark + std::to_string(*number(part)) : "";
  };
  if (!number("job_id")) throw InvalidInput("it has no job_id");
  std::string id = joined_by("array/job_id", '_', "array/task_id");
  if (id.empty()) id = joined_by("het/job_id", '+', "het/job_offset");
  return id.empty() ? std::to_string(*number("job_id")) : id;
}

slurm::Tres tres_at(const nlohmann::json& job, std::string_view path) {
  slurm::Tres tres;
  for (const nlohmann::json& entry : member_at(job, path)) {
    const std::string type = text_at(entry, "type");
    if (type == "energy") continue;  // its count may be anything
    std::string name = text_at(entry, "name");
    name.insert(0, name.empty() ? type : type + '/');
    if (const auto count = count_at(entry, "count", UINT64_MAX))
      tres.add(name, std::to_string(*count));
  }
  return tres;
}

}  // namespace

JobLog parse_json(const TextFile& file, const JobLogOptions& options) {
  const std::vector<std::string> fields = queue_fields(options);
  Accounting accounting;
  const auto read = [&](const nlohmann::json& job) {
    if (!job.contains("time") || !job.contains("tres"))
      throw InvalidInput("it has no 'time' and 'tres', so it is not from sacct" +
                         std::string(advice));
    const std::string partition = text_at(job, "partition");
    const std::string constraint = text_at(job, "constraints");
    std::vector<std::string> path;
    path.reserve(fields.size());
    for (const std::string& field : fields) path.push_back(composed(text_at(job, field)));
    std::erase(path, "");
    Record record{
        .id = id_of(job),
        .queue = joined(path, "/"),
        .partition = partition,
        .constraint = constraint,
        .submit = time_at(job, "time/submission"),
        .eligible = time_at(job, "time/eligible"),
        .start = time_at(job, "time/start"),
        .elapsed = std::chrono::seconds{count_at(job, "time/elapsed", max_number).value_or(0)},
        .is_running = !time_at(job, "time/end"),
        .requested = tres_at(job, "tres/requested"),
        .allocated = tres_at(job, "tres/allocated")};
    if (const auto minutes = count_at(job, "time/limit", max_number))
      record.limit = std::chrono::minutes{*minutes};
    accounting.add(std::move(record));
  };
  constexpr std::array<std::string_view, 1> skipped{"steps"};
  if (!for_each_item(file, "jobs", skipped, read).contains("jobs"))
    throw FileError(file.name, "is JSON with no list of 'jobs'" + std::string(advice));
  return std::move(accounting).finish();
}

}  // namespace accelsched::io::sacct
