#pragma once

// RFC 4180 records. The packaged C++ readers fix the columns and the separator at compile time or
// lose track of lines, and error messages here need both.

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <accelsched/io/files.hpp>

namespace accelsched::io {

struct CsvRecord {
  /// Where the record starts.
  std::size_t line = 0;
  /// Unquoted, with blanks outside quotes trimmed.
  std::vector<std::string> fields;
};

class CsvReader {
 public:
  /// The file must outlive the reader.
  CsvReader(const TextFile& file, char separator)
      : file_(&file), rest_(file.text), separator_(separator) {}

  /// Reads the next record with anything in it. Returns false at the end.
  bool next(CsvRecord& record);

  /// Moves on one line, whatever is in it. Returns false at the end.
  bool skip_line();

 private:
  void read_field(CsvRecord& record);
  void read_quoted(CsvRecord& record);
  void skip_blanks();
  [[nodiscard]] bool is_blank(char letter) const;
  [[nodiscard]] bool ends_field(char letter) const;

  const TextFile* file_;
  std::string_view rest_;
  char separator_;
  std::size_t line_ = 1;
};

/// The text as one comma-separated field, quoted if it needs to be. What a spreadsheet would run
/// as a formula gets an apostrophe in front.
std::string csv_field(std::string_view text);

}  // namespace accelsched::io
