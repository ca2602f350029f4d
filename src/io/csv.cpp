#include "csv.hpp"

#include <algorithm>

#include <boost/algorithm/string/replace.hpp>

#include "text.hpp"

namespace accelsched::io {
namespace {

constexpr std::size_t max_fields = 16'384;  // as in a spreadsheet

/// Whether a spreadsheet would run the text as a formula. Text that starts with an apostrophe gets
/// another, so that `=a` and `'=a` stay different.
bool needs_apostrophe(std::string_view text) {
  const bool is_negative_number = text.starts_with('-') && whole_number(text.substr(1), UINT64_MAX);
  return text.starts_with('\'') ||
         (trimmed(text).find_first_of("=+-@") == 0 && !is_negative_number);
}

}  // namespace

bool CsvReader::next(CsvRecord& record) {
  while (!rest_.empty()) {
    record.line = line_;
    record.fields.clear();
    read_field(record);
    while (rest_.starts_with(separator_)) {
      rest_.remove_prefix(1);
      read_field(record);
    }
    skip_line();
    const auto is_filled = [](const std::string& field) { return !field.empty(); };
    if (std::any_of(record.fields.begin(), record.fields.end(), is_filled)) return true;
  }
  return false;
}

bool CsvReader::skip_line() {
  rest_.remove_prefix(std::min(rest_.find_first_of("\r\n"), rest_.size()));
  if (rest_.empty()) return false;
  rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : 1);
  ++line_;
  return true;
}

void CsvReader::read_field(CsvRecord& record) {
  if (record.fields.size() == max_fields)
    throw FileError(file_->name, record.line, 0, "the row has over 16,384 fields");
  skip_blanks();
  if (rest_.starts_with('"')) return read_quoted(record);
  std::size_t size = 0;
  while (size < rest_.size() && !ends_field(rest_[size])) ++size;
  std::string_view field = rest_.substr(0, size);
  while (!field.empty() && is_blank(field.back())) field.remove_suffix(1);
  record.fields.emplace_back(field);
  rest_.remove_prefix(size);
}

void CsvReader::read_quoted(CsvRecord& record) {
  std::string& field = record.fields.emplace_back();
  const auto fail = [&](const char* cause) {
    throw FileError(file_->name, record.line, record.fields.size(), cause);
  };
  for (bool escaped = false; rest_.starts_with('"'); escaped = true) {
    const std::size_t close = rest_.find('"', 1);
    if (close == std::string_view::npos) fail("a quote is opened and never closed");
    field += escaped ? rest_.substr(0, close) : rest_.substr(1, close - 1);
    rest_.remove_prefix(close + 1);
  }
  line_ += static_cast<std::size_t>(std::count(field.begin(), field.end(), '\n'));
  skip_blanks();
  if (!rest_.empty() && !ends_field(rest_.front())) fail("text follows a closing quote");
}

void CsvReader::skip_blanks() {
  while (!rest_.empty() && is_blank(rest_.front())) rest_.remove_prefix(1);
}

bool CsvReader::is_blank(char letter) const {
  return letter != separator_ && (letter == ' ' || letter == '\t');
}

bool CsvReader::ends_field(char letter) const {
  return letter == separator_ || letter == '\n' || letter == '\r';
}

std::string csv_field(std::string_view text) {
  const std::string mark = needs_apostrophe(text) ? "'" : "";
  if (text.find_first_of(",;\"\r\n\t") == std::string_view::npos && !text.starts_with(' ') &&
      !text.ends_with(' ')) {
    return mark + std::string(text);
  }
  return '"' + mark + boost::replace_all_copy(std::string(text), "\"", "\"\"") + '"';
}

}  // namespace accelsched::io
