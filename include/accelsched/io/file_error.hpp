#pragma once

#include <cstddef>
#include <string>

#include <accelsched/error.hpp>

namespace accelsched::io {

/// A file that cannot be read, understood or written. Its message is like "tasks.csv:12:3: cause".
class FileError : public InvalidInput {
 public:
  /// Lines and columns count from 1, and a table's column is a field. Zero means none.
  FileError(const std::string& file, std::size_t line, std::size_t column, const std::string& cause)
      : InvalidInput(file + number(line) + number(column) + ": " + cause),
        line_(line),
        column_(column) {}
  /// For a cause that concerns the whole file.
  FileError(const std::string& file, const std::string& cause) : FileError(file, 0, 0, cause) {}

  /// The line of the fault, from 1. Zero if it has none.
  [[nodiscard]] std::size_t line() const { return line_; }
  /// The column or field of the fault, from 1. Zero if it has none.
  [[nodiscard]] std::size_t column() const { return column_; }

 private:
  static std::string number(std::size_t value) {
    return value == 0 ? "" : ':' + std::to_string(value);
  }

  std::size_t line_;
  std::size_t column_;
};

}  // namespace accelsched::io
