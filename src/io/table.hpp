#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "csv.hpp"

namespace accelsched::io {

/// The name in lower case and with `_` between its words, which is how `Table` compares names.
std::string column_name(std::string_view text);

/// A delimited file, read row by row, with columns found by their names.
///
/// The header is the first line that has all the required names, whichever of comma, semicolon and
/// tab separates them; titles above it are skipped. Letter case does not matter in a name, nor
/// whether its words are joined by `_`, `-` or a space.
class Table {
 public:
  enum class Column : std::size_t {};

  /// The file must outlive the table. Here and in `find_column`, a name such as `gpu|gpus` stands
  /// for the first of those that the header has.
  Table(const TextFile& file, const std::vector<std::string_view>& required);

  [[nodiscard]] char separator() const { return separator_; }

  [[nodiscard]] std::optional<Column> find_column(std::string_view name) const;
  /// For a name from the file itself, in which a bar means nothing.
  [[nodiscard]] std::optional<Column> find_exactly(std::string_view name) const;
  [[nodiscard]] const std::string& name_of(Column column) const {
    return header_.fields[static_cast<std::size_t>(column)];
  }
  /// The names of the columns that `find_column` has not returned, each once.
  [[nodiscard]] std::vector<std::string> unused_columns() const;
  /// Fails if the header lacks one of `names`, and has another column that is spelt almost so. That
  /// column would otherwise be ignored.
  void expect_no_misspelling(const std::vector<std::string_view>& names) const;
  /// For a required column, which is always there.
  [[nodiscard]] Column column(std::string_view name) const { return find_column(name).value(); }

  /// Moves to the next row. Returns false at the end.
  bool next_row();

  [[nodiscard]] std::size_t line() const { return row_.line; }

  /// The cell as it is written, which may be empty.
  [[nodiscard]] const std::string& cell(Column column) const;
  /// Fails if the cell is empty.
  [[nodiscard]] const std::string& text(Column column) const;
  /// Empty for an empty cell, and for what tools write in one: `nan`, `NULL`, `N/A` and the like.
  [[nodiscard]] std::string_view optional_text(Column column) const;
  /// As `text`, but a spreadsheet's "Total" fails too: its sums would pass for one more row.
  [[nodiscard]] const std::string& row_name(Column column) const;
  /// From 0 to `most`. `8.0` and `8e0` will do for 8; `8.000` will not, as it
  /// may mean 8000.
  [[nodiscard]] std::int64_t whole_number(Column column, std::int64_t most) const {
    return whole_number(column, text(column), most);
  }
  /// As above, for one part of the cell.
  [[nodiscard]] std::int64_t whole_number(Column column, std::string_view given,
                                          std::int64_t most) const;

  [[noreturn]] void fail(Column column, const std::string& cause) const;

 private:
  const TextFile* file_;
  CsvReader reader_;
  char separator_ = ',';
  CsvRecord header_;
  CsvRecord row_;
  mutable std::set<std::string> found_;
};

}  // namespace accelsched::io
