#include <algorithm>
#include <unordered_map>

#include "../table.hpp"
#include "../text.hpp"
#include "fields.hpp"
#include "formats.hpp"

namespace accelsched::io {
namespace {

using jobs::Field;
using jobs::Measure;
using jobs::Need;
using jobs::Row;

/// The column that holds a field in this file, and how its cells are written.
struct Source {
  const Field* field;
  std::string column;
  bool is_given;
  bool has_unit;
  CellFormat format;
  Table::Column at{};
};

Source source_of(const Field& field, const JobLogOptions& options) {
  const auto given = options.columns.find(std::string(field.name));
  const bool is_given = given != options.columns.end();
  const std::string_view usual = field.columns.empty() ? field.name : field.columns;
  const std::string_view text = is_given ? given->second : usual;
  const std::size_t colon = text.rfind(':');
  const bool has_unit = colon != std::string_view::npos && field.measure != Measure::none;
  Source source{
      &field, column_name(has_unit ? text.substr(0, colon) : text), is_given, has_unit, {}};
  if (source.column.empty()) source.column = usual;
  if (field.measure == Measure::time)
    source.format.unit = time_unit(has_unit ? text.substr(colon + 1) : "s");
  if (field.measure == Measure::size)
    source.format.unit = size_unit(has_unit ? text.substr(colon + 1) : "MiB");
  return source;
}

std::vector<Source> sources_of(const JobLogOptions& options) {
  std::vector<std::string_view> names;
  std::vector<Source> sources;
  for (const Field& field : jobs::fields()) {
    names.push_back(field.name);
    sources.push_back(source_of(field, options));
  }
  for (const auto& [name, column] : options.columns) {
    if (std::ranges::count(names, name) + std::ranges::count(options.labels, name) != 0) continue;
    throw InvalidInput("a job has no field " + shown(name) + "; it has " + joined(names));
  }
  for (const Source& source : sources) {
    if (source.column == "_" && source.field->need == Need::required)
      throw InvalidInput("a job's " + std::string(source.field->name) + " cannot be left unread");
  }
  std::erase_if(sources, [](const Source& it) { return it.column == "_"; });
  return sources;
}

class JobTable {
 public:
  JobTable(const TextFile& file, const JobLogOptions& options)
      : file_(file), sources_(sources_of(options)), table_(file, required_columns()) {
    std::vector<std::string_view> guarded;
    for (const Source& source : sources_) {
      if (source.field->need != Need::optional) guarded.emplace_back(source.column);
    }
    table_.expect_no_misspelling(guarded);
    find_columns();
    for (const std::string& key : options.labels) {
      const auto given = options.columns.find(key);
      const bool is_given = given != options.columns.end();
      if (!is_given && std::ranges::count(table_.unused_columns(), key) == 0) continue;
      const auto column = table_.find_exactly(is_given ? column_name(given->second) : key);
      if (!column && given->second != "-")
        throw FileError(file.name, "has no column " + shown(given->second));
      if (column) labels_.emplace_back(key, *column);
    }
  }

  JobLog read() && {
    const Source& submit = *find("submit");
    bool may_be_days = !submit.has_unit;
    for (std::size_t number = 0; table_.next_row(); ++number) {
      const std::string_view time = table_.text(submit.at);
      if (number == 0) log_.has_dates = is_date(time);
      read_row(number);
      may_be_days = may_be_days && may_be_day(time);
    }
    if (may_be_days && !log_.jobs.empty()) {
      throw FileError(file_.name,
                      "the times of submission may be dates saved as numbers; write them "
                      "as 2024-03-31 17:05, or give their unit: submit=" +
                          submit.column + ":s for seconds, :d for a spreadsheet's days");
    }
    log_.unused = table_.unused_columns();
    if (end_ != nullptr && find("start") == nullptr)
      log_.notes.emplace_back(
          "There is no column 'start', so each job is taken to have run from its submission to its "
          "end.");
    return std::move(log_);
  }

 private:
  [[nodiscard]] const Source* find(std::string_view name) const {
    const auto found =
        std::ranges::find(sources_, name, [](const Source& it) { return it.field->name; });
    return found != sources_.end() ? &*found : nullptr;
  }

  std::vector<std::string_view> required_columns() {
    for (const auto& [first, second] : {std::pair{"duration", "end"}, {"gpus", "gpus_per_node"}}) {
      std::vector<std::string> either;
      for (const Source* source : {find(first), find(second)}) {
        if (source != nullptr) either.push_back(source->column);
      }
      if (either.empty()) throw InvalidInput("a job needs the field " + shown(first));
      required_.push_back(joined(either, "|"));
    }
    for (const Source& source : sources_) {
      if (source.is_given || source.field->need == Need::required)
        required_.push_back(source.column);
    }
    return {required_.begin(), required_.end()};
  }

  void find_columns() {
    const Source submit = *find("submit");
    const Source* duration = find("duration");
    const bool has_durations = duration != nullptr && table_.find_column(duration->column);
    std::erase_if(sources_, [&](const Source& source) {
      return (has_durations && source.field->name == "end") || !table_.find_column(source.column);
    });
    for (Source& source : sources_) {
      source.at = table_.column(source.column);
      source.format.point_may_group = table_.separator() == ';';
      if (is_moment(source) && !source.has_unit) source.format.unit = submit.format.unit;
    }
    end_ = find("end");
    per_node_ = find("gpus_per_node");
    has_totals_ = find("gpus") != nullptr;
  }

  static bool is_moment(const Source& source) {
    const std::string_view name = source.field->name;
    return name == "submit" || name == "start" || name == "end";
  }

  [[nodiscard]] std::string_view cell_of(const Source& source) const {
    const std::string_view name = source.field->name;
    if (name == "submit" || name == "duration" || name == "gpus") return table_.text(source.at);
    if (name == "queue") return table_.cell(source.at);  // `NA` may well be a queue
    if (name == "job") return table_.row_name(source.at);
    const std::string_view cell = table_.optional_text(source.at);
    return is_moment(source) && cell == "Unknown" ? "" : cell;
  }

  void read_row(std::size_t number) {
    Row job{{.name = std::to_string(number)}};
    for (const Source& source : sources_) {
      const std::string_view cell = cell_of(source);
      try {
        if (!cell.empty()) source.field->read(job, cell, source.format);
      } catch (const InvalidInput& error) {
        table_.fail(source.at, error.what());
      }
      if (!cell.empty() && is_moment(source) && is_date(cell) != log_.has_dates)
        table_.fail(source.at, "dates and plain numbers are mixed");
    }
    if (const auto [first, is_new] = line_of_.emplace(job.name, table_.line()); !is_new) {
      table_.fail(sources_.front().at,
                  shown(job.name) + " is on line " + std::to_string(first->second) + " too");
    }
    for (const auto& [key, column] : labels_) {
      std::vector<std::string> values = names_in(table_.cell(column), "|");
      if (!values.empty()) job.labels.push_back({key, std::move(values)});
    }
    settle_nodes(job);
    settle_times(job) ? log_.jobs.push_back(std::move(job)) : static_cast<void>(++log_.skipped);
  }

  /// Returns false if the job has not run to an end.
  bool settle_times(Row& job) const {
    if (job.started && *job.started < job.submit)
      table_.fail(find("start")->at, "the job starts before it is submitted");
    if (end_ == nullptr) return true;
    if (!job.end || (!job.started && find("start") != nullptr)) return false;
    job.duration = *job.end - job.started.value_or(job.submit);
    if (job.duration < Duration{}) table_.fail(end_->at, "the job ends before it begins");
    if (job.duration > max_duration) table_.fail(end_->at, "the job runs for over 1,100 years");
    return true;
  }

  void settle_nodes(Row& job) const {
    if (!has_totals_ && table_.optional_text(per_node_->at).empty())
      table_.fail(per_node_->at, "the value is missing");
    const std::int64_t each = job.gpus_per_node.units();
    if (each == 0) return;
    if (job.nodes == 0)
      job.nodes = has_totals_ ? static_cast<std::size_t>(job.gpus.units() / each) : 1;
    const detail::Wide total = detail::Wide{each} * job.nodes;
    if (job.nodes > max_gang_size || total > Quantity{max_gang_size}.units())
      table_.fail(per_node_->at, "the job has over a million GPUs or nodes");
    if (!has_totals_) job.gpus = Quantity::from_units(static_cast<std::int64_t>(total));
    if (total != job.gpus.units())
      table_.fail(per_node_->at, "times the number of nodes, it is not the job's " +
                                     to_string(job.gpus) + " GPUs");
  }

  const TextFile& file_;
  std::vector<Source> sources_;
  std::vector<std::string> required_;
  Table table_;
  std::vector<std::pair<std::string, Table::Column>> labels_;
  /// Null if the table has durations.
  const Source* end_ = nullptr;
  const Source* per_node_ = nullptr;
  bool has_totals_ = true;
  std::unordered_map<std::string, std::size_t> line_of_;
  JobLog log_;
};

}  // namespace

JobLog parse_job_table(const TextFile& file, const JobLogOptions& options) {
  return JobTable{file, options}.read();
}

}  // namespace accelsched::io
