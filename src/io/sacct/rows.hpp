#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "../csv.hpp"

namespace accelsched::io::sacct {

/// The rows of `sacct`'s text, as cells: from `-P`, from `-p`, in columns of fixed width, or saved
/// again by a spreadsheet.
class Rows {
 public:
  /// Nothing unless one of the first lines names a job's id. The file must outlive the result.
  static std::optional<Rows> of(const TextFile& file);

  /// As the file spells them.
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  /// `name` is in lower case. Of fixed width, a header may be cut like any cell.
  [[nodiscard]] std::optional<std::size_t> find(std::string_view name) const;
  /// Whether it is in a form that only `sacct` writes.
  [[nodiscard]] bool is_native() const { return !csv_; }

  /// Moves to the next row, past any repeated header. Returns false at the end.
  bool next();
  [[nodiscard]] std::size_t line() const { return line_; }
  [[nodiscard]] std::string_view cell(std::size_t column) const { return cells_[column]; }
  /// Whether `sacct` has cut the cell to its column's width.
  [[nodiscard]] bool is_cut(std::size_t column) const {
    return !spans_.empty() && cells_[column].ends_with('+') &&
           cells_[column].size() == spans_[column].second;
  }

 private:
  explicit Rows(const TextFile& file) : file_(&file), rest_(file.text) {}

  bool read_header(std::string_view text);
  bool read_csv_header(std::string_view text);
  void cut_at_spans(std::string_view text);
  void cut_at_bars(std::string_view text);
  /// `sacct` does not quote, so a bar in a name or a constraint looks like one between cells.
  void rejoin_free_text();
  [[nodiscard]] bool is_plausible(const std::vector<std::string_view>& cells) const;
  [[noreturn]] void fail(const std::string& cause) const;

  const TextFile* file_;
  std::string_view rest_;
  std::size_t line_ = 0;
  std::string_view header_;
  std::vector<std::string> names_;
  std::vector<std::string> keys_;
  /// Of fixed width: where each column begins, and how wide it is.
  std::vector<std::pair<std::size_t, std::size_t>> spans_;
  std::optional<CsvReader> csv_;
  CsvRecord record_;
  std::vector<std::string_view> cells_;
};

}  // namespace accelsched::io::sacct
