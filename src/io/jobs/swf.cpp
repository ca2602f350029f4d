// The Standard Workload Format, version 2.2. It knows no GPUs, so a processor stands for one.

#include <algorithm>
#include <array>

#include "../limits.hpp"
#include "../text.hpp"
#include "cells.hpp"
#include "formats.hpp"

namespace accelsched::io {
namespace {

constexpr std::size_t max_line_size = 4096;

/// The positions of the fields in a line.
namespace swf {
enum Column : std::size_t {
  number = 0,
  submit = 1,
  wait = 2,
  run_time = 3,
  processors_given = 4,
  processors_asked = 7,
  time_asked = 8,
  kib_asked = 9,  // for each processor
  status = 10,
  user = 11,
  group = 12,
  queue = 14,
  partition = 15,
  field_count = 18,
};
}  // namespace swf

swf::Column queue_field(const TextFile& file, const JobLogOptions& options) {
  constexpr std::array<std::pair<std::string_view, swf::Column>, 4> known{
      {{"queue", swf::queue},
       {"user", swf::user},
       {"group", swf::group},
       {"partition", swf::partition}}};
  if (options.columns.empty()) return swf::queue;
  for (const auto& [name, field] : known) {
    if (options.columns == std::map<std::string, std::string>{{"queue", std::string(name)}})
      return field;
  }
  throw FileError(file.name,
                  "is SWF, where only the queue can be chosen: user, group, queue or partition");
}

std::optional<LoggedJob> job_in(std::string_view line, swf::Column queue_by) {
  if (line.size() > max_line_size) throw InvalidInput("the line is longer than 4,096 bytes");
  const std::vector<std::string_view> words = words_of(line);
  if (words.size() != swf::field_count)
    throw InvalidInput("a job has 18 fields, not " + std::to_string(words.size()));
  std::array<double, swf::field_count> values{};
  std::transform(words.begin(), words.end(), values.begin(),
                 [](auto word) { return read_number(word, {}); });
  const swf::Column size =
      values[swf::processors_asked] > 0 ? swf::processors_asked : swf::processors_given;
  const bool is_piece = values[swf::status] >= 2 && values[swf::status] <= 4;
  if (is_piece || values[swf::run_time] < 0 || values[size] <= 0) return std::nullopt;

  const CellFormat in_seconds{time_unit("s")};
  LoggedJob job{.name = std::string(words[swf::number]),
                .submit = read_time(words[swf::submit], in_seconds),
                .duration = read_duration(words[swf::run_time], in_seconds),
                .gpus = read_gpus(words[size], {}),
                .queue = std::string(values[queue_by] >= 0 ? words[queue_by] : "")};
  if (values[swf::wait] >= 0)
    job.started = job.submit + read_duration(words[swf::wait], in_seconds);
  if (values[swf::time_asked] > 0) job.limit = read_duration(words[swf::time_asked], in_seconds);
  if (values[swf::kib_asked] > 0)
    job.memory = read_size(words[swf::kib_asked], {size_unit("k") * values[size]});
  return job;
}

}  // namespace

bool is_swf(const TextFile& file) {
  for (std::string_view rest = file.text; !rest.empty();) {
    const std::string_view line = trimmed(take_line(rest).substr(0, max_line_size));
    if (line.empty() || line.starts_with(';')) continue;
    const std::string_view job = line.substr(0, line.find(';'));
    return job.find_first_not_of("0123456789.,-+e \t") == std::string_view::npos &&
           words_of(job).size() > swf::field_count / 2;
  }
  return false;
}

JobLog parse_swf(const TextFile& file, const JobLogOptions& options) {
  const swf::Column queue_by = queue_field(file, options);
  expect_few_enough_lines(file);
  JobLog log;
  std::string_view rest = file.text;
  for (std::size_t line = 1; !rest.empty(); ++line) {
    std::string_view text = take_line(rest);
    text = trimmed(text.substr(0, text.find(';')));
    if (text.empty()) continue;
    auto job = at_line(file, line, [&] { return job_in(text, queue_by); });
    job ? log.jobs.push_back(std::move(*job)) : static_cast<void>(++log.skipped);
  }
  return log;
}

}  // namespace accelsched::io
