// The output of `sacct` as text. rows.cpp cuts it into cells.

#include <algorithm>
#include <set>

#include "../jobs/cells.hpp"
#include "../limits.hpp"
#include "../text.hpp"
#include "accounting.hpp"
#include "rows.hpp"

namespace accelsched::io::sacct {
namespace {

class RecordReader {
 public:
  RecordReader(const TextFile& file, Rows& rows, const JobLogOptions& options)
      : file_(file), rows_(rows) {
    std::vector<std::string> missing;
    if (!submit_ && !eligible_) missing.emplace_back("Submit");
    if (!start_) missing.emplace_back("Start");
    if (!seconds_ && !elapsed_ && !end_) missing.emplace_back("ElapsedRaw");
    if (!allocated_ && !requested_) missing.emplace_back("AllocTRES");
    for (const std::string& field : queue_fields(options)) {
      if (const Column found = use(field)) {
        queue_.push_back(found);
      } else if (!options.columns.empty()) {
        missing.push_back(field);
      }
    }
    if (missing.empty()) return;
    throw FileError(file.name, rows.line(), 0,
                    "sacct's output lacks " + joined(missing) + std::string(advice));
  }

  /// Nothing for a step, which repeats its job's resources.
  std::optional<Record> read() {
    const Column id = intact(id_, raw_id_);
    if (contains(rows_.cell(*id), ".")) return std::nullopt;
    Record record{.start = time_in(start_)};
    if (!record.start) return record;
    record.id = read_cell(id, [](std::string_view text) {
      if (leading_digits(text).empty()) throw InvalidInput(shown(text) + " is not a job's id");
      return std::string(text);
    });
    record.submit = time_in(submit_);
    record.eligible = time_in(eligible_);
    const std::optional<Time> end = time_in(end_);
    record.is_running = end_ && !end;
    record.elapsed = elapsed_of(*record.start, end);
    record.limit = limit();
    record.allocated = read_cell(allocated_, slurm::read_tres);
    record.requested = read_cell(requested_, slurm::read_tres);
    if (record.allocated.nodes == 0)
      record.nodes = read_cell(nodes_, [](std::string_view text) {
        return whole_number(text, max_gang_size).value_or(0);
      });
    record.partition = text_of(partition_);
    record.constraint = text_of(constraint_);
    for (const Column column : queue_) {
      const std::string_view part = text_of(column);
      if (!part.empty()) record.queue += (record.queue.empty() ? "" : "/") + composed(part);
    }
    return record;
  }

  [[nodiscard]] std::vector<std::string> unused() const {
    std::vector<std::string> names;
    for (std::size_t at = 0; at < rows_.names().size(); ++at) {
      if (!used_.contains(at) && !rows_.names()[at].empty()) names.push_back(rows_.names()[at]);
    }
    return names;
  }

 private:
  using Column = std::optional<std::size_t>;

  Column use(std::string_view name) {
    const Column found = rows_.find(name);
    if (found) used_.insert(*found);
    return found;
  }

  /// Of two columns that say the same, the first unless it is missing or cut.
  [[nodiscard]] Column intact(Column first, Column second) const {
    return second && (!first || rows_.is_cut(*first)) ? second : first;
  }

  /// A missing column reads as an empty cell.
  template <class Read>
  [[nodiscard]] std::invoke_result_t<Read, std::string_view> read_cell(Column column,
                                                                       Read read_text) const {
    if (!column) return read_text({});
    try {
      if (rows_.is_cut(*column))
        throw InvalidInput(shown(rows_.cell(*column)) + " is cut short" + std::string(advice));
      return read_text(rows_.cell(*column));
    } catch (const InvalidInput& error) {
      throw FileError(file_.name, rows_.line(), *column + 1,
                      rows_.names()[*column] + ": " + error.what());
    }
  }

  [[nodiscard]] std::string_view text_of(Column column) const {
    return read_cell(column, [](std::string_view text) { return text; });
  }

  [[nodiscard]] std::optional<Time> time_in(Column column) const {
    return read_cell(column, [](std::string_view text) -> std::optional<Time> {
      if (text.empty() || text == "Unknown" || text == "None") return std::nullopt;
      if (is_date(text)) return read_time(text, {});
      // A smaller number is no time of Slurm's, but may be a spreadsheet's day.
      const std::uint64_t seconds = whole_number(text, UINT32_MAX).value_or(0);
      if (seconds >= 100'000'000) return Time{std::chrono::seconds{seconds}};
      throw InvalidInput(shown(text) + " is neither a date nor seconds since 1970" +
                         std::string(advice));
    });
  }

  /// `[D-]HH:MM:SS`, or `MM:SS`.
  static Duration clock_duration(std::string_view text) {
    if (!contains(text, ":")) throw InvalidInput(shown(text) + " is not like 1-02:30:00");
    const bool lacks_hours = std::ranges::count(text, ':') == 1;
    return read_duration(lacks_hours ? "0:" + std::string(text) : std::string(text), {});
  }

  /// `End` is the last resort, since local times skip or repeat an hour twice a year.
  [[nodiscard]] Duration elapsed_of(Time start, std::optional<Time> end) const {
    const Column column = intact(seconds_, elapsed_);
    if (!column) return std::max(end.value_or(start) - start, Duration{});
    if (column == elapsed_) return read_cell(column, clock_duration);
    return read_cell(column,
                     [](std::string_view text) { return read_duration(text, {.unit = 1000}); });
  }

  [[nodiscard]] std::optional<Duration> limit() const {
    const Column column = intact(minutes_, limit_);
    // These are `UNLIMITED`, `Partition_Limit`, `INVALID`, and a year cut to ten letters.
    if (!column || leading_digits(rows_.cell(*column)).empty() ||
        rows_.cell(*column).starts_with("365-"))
      return std::nullopt;
    if (column == limit_) return read_cell(column, clock_duration);
    return read_cell(column, [](std::string_view text) -> Duration {
      if (const auto minutes = whole_number(text, UINT32_MAX))
        return std::chrono::minutes{*minutes};
      throw InvalidInput(shown(text) + " is not a number of minutes");
    });
  }

  const TextFile& file_;
  Rows& rows_;
  std::set<std::size_t> used_;
  Column id_ = use("jobid");
  Column raw_id_ = use("jobidraw");
  Column submit_ = use("submit");
  Column eligible_ = use("eligible");
  Column start_ = use("start");
  Column end_ = use("end");
  Column seconds_ = use("elapsedraw");
  Column elapsed_ = use("elapsed");
  Column minutes_ = use("timelimitraw");
  Column limit_ = use("timelimit");
  Column nodes_ = use("nnodes");
  Column requested_ = use("reqtres");
  Column allocated_ = use("alloctres");
  Column partition_ = use("partition");
  Column constraint_ = use("constraints");
  std::vector<Column> queue_;
};

}  // namespace

bool is_text(const TextFile& file, const JobLogOptions& options) {
  const std::optional<Rows> rows = Rows::of(file);
  if (!rows || rows->is_native()) return rows.has_value();
  const bool is_own_table = rows->find("gpus") || options.columns.contains("gpus");
  return !is_own_table && (rows->find("alloctres") || rows->find("reqtres"));
}

JobLog parse_text(const TextFile& file, const JobLogOptions& options) {
  expect_few_enough_lines(file);
  Rows rows = Rows::of(file).value();
  RecordReader reader{file, rows, options};
  Accounting accounting{most_rows_in(file, 32)};
  while (rows.next()) {
    if (std::optional<Record> record = reader.read())
      at_line(file, rows.line(), [&] { accounting.add(std::move(*record)); });
  }
  JobLog log = std::move(accounting).finish();
  log.unused = reader.unused();
  return log;
}

}  // namespace accelsched::io::sacct
