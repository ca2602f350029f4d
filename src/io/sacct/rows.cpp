#include "rows.hpp"

#include <algorithm>

#include "../text.hpp"
#include "accounting.hpp"

namespace accelsched::io::sacct {
namespace {

constexpr std::size_t max_lines_above = 50;
constexpr std::size_t max_line = std::size_t{1} << 20U;
constexpr std::size_t max_columns = 256;
constexpr std::size_t max_stray_bars = 256;

bool is_among(std::string_view key, std::initializer_list<std::string_view> keys) {
  return std::ranges::find(keys, key) != keys.end();
}

bool is_rule(std::string_view line) {
  return contains(line, "-") && line.find_first_not_of("- ") == std::string_view::npos;
}

/// Makes one cell of the one at `at` and the next `more`.
void merge(std::vector<std::string_view>& cells, std::size_t at, std::size_t more) {
  const auto first = cells.begin() + static_cast<std::ptrdiff_t>(at);
  const auto last = first + static_cast<std::ptrdiff_t>(more);
  *first = {first->data(), last->data() + last->size()};
  cells.erase(first + 1, last + 1);
}

}  // namespace

std::optional<Rows> Rows::of(const TextFile& file) {
  Rows rows{file};
  while (!rows.rest_.empty() && rows.line_++ <= max_lines_above) {
    const std::string_view text = take_line(rows.rest_);
    if (text.size() <= max_line && contains(lower_case(text), "jobid") && rows.read_header(text))
      return rows;
  }
  return std::nullopt;
}

bool Rows::read_header(std::string_view text) {
  header_ = text;
  spans_.clear();
  csv_.reset();
  std::string_view after = rest_;
  if (const std::string_view rule = take_line(after); is_rule(rule) && !contains(text, "|")) {
    for (const std::string_view dashes : words_of(rule))
      spans_.emplace_back(static_cast<std::size_t>(dashes.data() - rule.data()), dashes.size());
    cut_at_spans(text);
  } else if (contains(text, "|") && !text.starts_with('"')) {
    cells_ = split(text, '|');
  } else if (!read_csv_header(text)) {
    return false;
  }
  names_.assign(cells_.begin(), cells_.end());
  cells_.clear();
  keys_.resize(names_.size());
  std::ranges::transform(names_, keys_.begin(), lower_case);
  return names_.size() <= max_columns && (find("jobid") || find("jobidraw"));
}

bool Rows::read_csv_header(std::string_view text) {
  const std::size_t separator = text.find_first_of("|,;\t");
  if (separator == std::string_view::npos) return false;
  csv_.emplace(*file_, text[separator]);
  for (std::size_t above = 1; above < line_; ++above) csv_->skip_line();
  try {
    csv_->next(record_);
  } catch (const FileError&) {
    return false;
  }
  cells_.assign(record_.fields.begin(), record_.fields.end());
  return true;
}

std::optional<std::size_t> Rows::find(std::string_view name) const {
  const auto whole = std::ranges::find(keys_, name);
  if (whole != keys_.end()) return static_cast<std::size_t>(whole - keys_.begin());
  for (std::size_t at = 0; at < spans_.size(); ++at) {
    const bool is_cut_name = keys_[at].size() == spans_[at].second && name.starts_with(keys_[at]);
    if (is_cut_name && !is_among(keys_[at], {"jobid", "elapsed", "timelimit"})) return at;
  }
  return std::nullopt;
}

bool Rows::next() {
  if (csv_) {
    do {
      if (!csv_->next(record_)) return false;
    } while (record_.fields == names_);
    line_ = record_.line;
    cells_.assign(record_.fields.begin(), record_.fields.end());
    while (cells_.size() > names_.size() && cells_.back().empty()) cells_.pop_back();
    if (cells_.size() > names_.size()) fail("the row has more fields than the header");
    cells_.resize(names_.size());
    return true;
  }
  while (!rest_.empty()) {
    const std::string_view text = take_line(rest_);
    ++line_;
    if (trimmed(text).empty() || text == header_ || (!spans_.empty() && is_rule(text))) continue;
    if (text.size() > max_line) fail("the line is longer than 1 MiB");
    spans_.empty() ? cut_at_bars(text) : cut_at_spans(text);
    return true;
  }
  return false;
}

void Rows::cut_at_spans(std::string_view text) {
  cells_.clear();
  for (const auto& [from, width] : spans_) {
    if (from + width < text.size() && text[from + width] != ' ')
      fail("the row does not line up with the header");
    cells_.push_back(trimmed(text.substr(std::min(from, text.size()), width)));
  }
}

void Rows::cut_at_bars(std::string_view text) {
  cells_.clear();
  for (std::size_t from = 0; from <= text.size(); from += cells_.back().size() + 1)
    cells_.push_back(text.substr(from, text.find('|', from) - from));
  if (cells_.size() < names_.size()) fail("the row has fewer fields than the header");
  if (cells_.size() > names_.size()) rejoin_free_text();
  std::ranges::transform(cells_, cells_.begin(), trimmed);
}

void Rows::rejoin_free_text() {
  const std::size_t surplus = cells_.size() - names_.size();
  const std::optional<std::size_t> constraint = find("constraints");
  std::vector<std::size_t> others;
  for (std::size_t at = 0; at < keys_.size(); ++at) {
    if (is_among(keys_[at], {"jobname", "comment", "admincomment", "workdir", "submitline"}))
      others.push_back(at);
  }
  if (surplus > max_stray_bars) fail("the row has far more fields than the header");
  std::vector<std::vector<std::string_view>> readings;
  const auto try_reading = [&](std::size_t in_constraint, std::optional<std::size_t> other) {
    std::vector<std::string_view> cells = cells_;
    if (constraint && other && *other < *constraint) merge(cells, *other, surplus - in_constraint);
    if (constraint) merge(cells, *constraint, in_constraint);
    if (other && !(constraint && *other < *constraint))
      merge(cells, *other, surplus - in_constraint);
    if (is_plausible(cells)) readings.push_back(std::move(cells));
  };
  if (constraint) try_reading(surplus, std::nullopt);
  for (std::size_t in_constraint = 0; in_constraint < (constraint ? surplus : 1); ++in_constraint) {
    for (const std::size_t other : others) try_reading(in_constraint, other);
  }
  if (readings.empty()) fail("the row has more fields than the header");
  for (std::size_t at = 0; at < keys_.size(); ++at) {
    const auto differs = [&](const auto& reading) { return reading[at] != readings.front()[at]; };
    if (is_among(keys_[at], {"constraints", "account", "partition", "user", "qos"}) &&
        std::ranges::any_of(readings, differs))
      fail("a '|' may be in the job's name, or between two fields");
  }
  cells_ = std::move(readings.front());
}

bool Rows::is_plausible(const std::vector<std::string_view>& cells) const {
  for (std::size_t at = 0; at < cells.size(); ++at) {
    const std::string_view key = keys_[at];
    const std::string_view text = cells[at];
    if (text.empty()) continue;
    const bool begins_with_digit = !leading_digits(text).empty();
    if (is_among(key, {"jobid", "jobidraw", "priority", "nnodes", "ncpus", "alloccpus", "elapsed",
                       "elapsedraw", "submit"}) &&
        !begins_with_digit)
      return false;
    if (key == "nodelist" && leading_digits(text) == text) return false;
    if (key.ends_with("tres") && !contains(text, "=")) return false;
    if (key == "constraints" && (text.starts_with('|') || text.ends_with('|') ||
                                 contains(text, "=") || contains(text, " ")))
      return false;
    if (key.empty()) return false;  // what follows the last bar of `-p`
  }
  return true;
}

void Rows::fail(const std::string& cause) const {
  throw FileError(file_->name, line_, 0, cause + std::string(advice));
}

}  // namespace accelsched::io::sacct
