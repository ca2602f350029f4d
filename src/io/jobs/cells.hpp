#pragma once

// The values in a log of jobs. Each reader throws `InvalidInput` with the cause.

#include <string>
#include <string_view>

#include <accelsched/resource/quantity.hpp>
#include <accelsched/scheduling/time.hpp>

namespace accelsched::io {

/// How one column is written.
struct CellFormat {
  /// The unit of a number that has none of its own, in milliseconds or bytes.
  double unit = 1;
  /// In a file where a point may stand between thousands, `1.500` is ambiguous. `1,500` always is.
  bool point_may_group = false;
};

/// The milliseconds in one s, ms, us, ns, min, h or d.
double time_unit(std::string_view name);
/// The bytes in one b, k, m, g or t, with or without `b` or `ib`; all are powers of 1024.
double size_unit(std::string_view name);

/// A finite number, with a decimal point or a decimal comma.
double read_number(std::string_view cell, CellFormat format);

/// A number, or `[D-]HH:MM:SS`.
Duration read_duration(std::string_view cell, CellFormat format);

/// A number, or a date with the year first or a month's name, which counts from 1970 in UTC.
Time read_time(std::string_view cell, CellFormat format);
/// Whether the cell is meant as a date rather than a number. It may still be a wrong one.
bool is_date(std::string_view cell);

/// Whether the number could be a day of this century: a spreadsheet's 45356.4, or 20240305.
bool may_be_day(std::string_view cell);

/// A number, with or without a unit of its own: `16G`.
Bytes read_size(std::string_view cell, CellFormat format);

/// A number from 0 to a million.
Quantity read_count(std::string_view cell, CellFormat format);

/// A whole number of GPUs, or a fraction of one GPU.
Quantity read_gpus(std::string_view cell, CellFormat format);

}  // namespace accelsched::io
