#pragma once

// The fields of a job that a table can give.

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include <accelsched/io/job_log.hpp>

#include "cells.hpp"

namespace accelsched::io::jobs {

enum class Measure : std::uint8_t { none, time, size };

enum class Need : std::uint8_t {
  required,
  guarded,   ///< optional, and a column that is spelt almost so is an error
  optional,  ///< a column that is spelt almost so often means something else, as `node` does
};

/// A job as its row is read.
struct Row : LoggedJob {
  std::optional<Time> end{};
};

/// One field of a job, and how a cell that is not empty sets it.
struct Field {
  std::string_view name;
  Need need;
  Measure measure;
  void (*read)(Row&, std::string_view, CellFormat);
  /// The columns that hold it by default, if not the one of its name.
  std::string_view columns{};
};

/// The first is the job's name.
std::span<const Field> fields();

}  // namespace accelsched::io::jobs
