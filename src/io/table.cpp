#include "table.hpp"

#include <algorithm>
#include <array>

#include <boost/algorithm/string/replace.hpp>

#include <accelsched/detail/spelling.hpp>

#include "limits.hpp"
#include "text.hpp"

namespace accelsched::io {
namespace {

constexpr std::size_t max_lines_above_header = 50;
constexpr std::size_t max_cell_size = 4096;

/// The record at the reader's position, as column names. Empty if the line is not valid CSV, since
/// it may be a title above the header.
CsvRecord read_as_header(CsvReader& reader) {
  CsvRecord record;
  try {
    if (!reader.next(record)) return {};
  } catch (const FileError&) {
    return {};
  }
  std::transform(record.fields.begin(), record.fields.end(), record.fields.begin(), column_name);
  return record;
}

std::vector<std::string_view> missing_from(const CsvRecord& header,
                                           std::vector<std::string_view> names) {
  std::erase_if(names, [&](std::string_view name) {
    const std::vector<std::string_view> choices = split(name, '|');
    return std::ranges::find_first_of(header.fields, choices) != header.fields.end();
  });
  return names;
}

}  // namespace

std::string column_name(std::string_view text) {
  std::string name = lower_case(text);
  std::replace_if(
      name.begin(), name.end(), [](char letter) { return letter == ' ' || letter == '-'; }, '_');
  return name;
}

Table::Table(const TextFile& file, const std::vector<std::string_view>& required)
    : file_(&file), reader_(file, ',') {
  expect_few_enough_lines(file);
  if (trimmed(file.text).empty()) throw FileError(file.name, "is empty");
  std::vector<std::string_view> missing = required;
  for (const char separator : {',', ';', '\t'}) {
    CsvReader start{file, separator};
    for (std::size_t line = 0; line <= max_lines_above_header && !missing.empty(); ++line) {
      CsvReader reader = start;
      CsvRecord header = read_as_header(reader);
      if (auto lacking = missing_from(header, required); lacking.size() < missing.size()) {
        missing = std::move(lacking);
        header_ = std::move(header);
        reader_ = reader;
        separator_ = separator;
      }
      if (!start.skip_line()) break;
    }
  }
  if (missing.empty()) return;
  throw FileError(file.name, std::max<std::size_t>(header_.line, 1), header_.fields.size() + 1,
                  (header_.fields.empty() ? "no header line names the columns "
                                          : "the header has no column for ") +
                      boost::replace_all_copy(joined(missing), "|", " or "));
}

std::optional<Table::Column> Table::find_column(std::string_view name) const {
  for (const std::string_view choice : split(name, '|')) {
    if (const std::optional<Column> found = find_exactly(choice)) return found;
  }
  return std::nullopt;
}

std::optional<Table::Column> Table::find_exactly(std::string_view name) const {
  std::optional<Column> found;
  for (std::size_t at = 0; at < header_.fields.size(); ++at) {
    if (header_.fields[at] != name) continue;
    if (found) {
      throw FileError(file_->name, header_.line, at + 1, "a second column is named " + shown(name));
    }
    found = Column{at};
  }
  if (found) found_.emplace(name);
  return found;
}

std::vector<std::string> Table::unused_columns() const {
  std::set<std::string> seen = found_;
  std::vector<std::string> names;
  for (const std::string& name : header_.fields) {
    if (!name.empty() && seen.insert(name).second) names.push_back(name);
  }
  return names;
}

void Table::expect_no_misspelling(const std::vector<std::string_view>& names) const {
  for (const std::string_view name : missing_from(header_, names)) {
    for (std::size_t at = 0; at < header_.fields.size(); ++at) {
      const std::string& given = header_.fields[at];
      if (std::ranges::count(names, given) != 0 || !detail::is_spelt_alike(given, name)) continue;
      throw FileError(file_->name, header_.line, at + 1,
                      "the column " + shown(given) + " would be ignored; name it " + shown(name) +
                          " to have it read, or else something unlike that");
    }
  }
}

bool Table::next_row() {
  if (!reader_.next(row_)) return false;
  for (std::size_t at = header_.fields.size(); at < row_.fields.size(); ++at) {
    if (row_.fields[at].empty()) continue;
    throw FileError(
        file_->name, row_.line, at + 1,
        "the row has more fields than the header's " + std::to_string(header_.fields.size()));
  }
  return true;
}

const std::string& Table::cell(Column column) const {
  static const std::string left_out;  // some writers drop the empty cells at the end of a row
  const auto at = static_cast<std::size_t>(column);
  if (at >= row_.fields.size()) return left_out;
  if (row_.fields[at].size() > max_cell_size) fail(column, "the value is longer than 4,096 bytes");
  return row_.fields[at];
}

const std::string& Table::text(Column column) const {
  if (cell(column).empty()) fail(column, "the value is missing");
  return cell(column);
}

std::string_view Table::optional_text(Column column) const {
  constexpr std::array<std::string_view, 7> no_value{"nan",  "na",   "n/a", "#n/a",
                                                     "null", "none", "_"};
  const std::string& text = cell(column);
  if (text.size() <= 4 && std::ranges::find(no_value, column_name(text)) != no_value.end())
    return {};
  return text;
}

std::int64_t Table::whole_number(Column column, std::string_view given, std::int64_t most) const {
  if (const auto plain = io::whole_number(given, static_cast<std::uint64_t>(most)))
    return static_cast<std::int64_t>(*plain);
  const auto reject = [&](const std::string& cause) { fail(column, shown(given) + " " + cause); };
  std::string number{given.substr(given.starts_with('+') ? 1 : 0)};
  std::replace(number.begin(), number.end(), ',', '.');
  const std::size_t mark = number.find('.');
  if (mark != std::string::npos && mark + 4 == number.size() &&
      number.find_first_not_of("0123456789.") == std::string::npos) {
    reject("may be a decimal or a number of thousands; write a whole number in digits alone");
  }
  const auto value = exact_decimal(number);
  if (!value) reject(leading_digits(number).empty() ? "is not a number" : "is not a whole number");
  if (!value->is_exact) reject("is not a whole number");
  if (value->is_negative) reject("is negative");
  if (value->units > most) reject("is above the limit of " + std::to_string(most));
  return static_cast<std::int64_t>(value->units);
}

const std::string& Table::row_name(Column column) const {
  const std::string name = column_name(text(column));
  if (name == "total" || name == "totals" || name == "grand_total") {
    fail(column, shown(text(column)) + " looks like a row of sums; remove the row, or rename it");
  }
  return text(column);
}

void Table::fail(Column column, const std::string& cause) const {
  const auto at = static_cast<std::size_t>(column);
  throw FileError(file_->name, row_.line, at + 1, header_.fields[at] + ": " + cause);
}

}  // namespace accelsched::io
