#pragma once

#include <map>

#include <accelsched/scheduling/time.hpp>

#include "../../io/log/errors.hpp"
#include "../../io/text.hpp"

namespace accelsched::sim {

/// A log whose lines are all well formed. Checking them first reports a mistake near the end
/// without a long replay before it.
struct CheckedLog {
  struct Line : io::Line {
    bool is_header = false;
    /// When the line takes effect. Empty if it needs no time to pass.
    std::optional<Time> at{};
  };

  /// Kept as text, which is far smaller than its parsed form, and parsed again when played.
  std::vector<Line> lines{};
  /// The numbers of the unfinished lines that are left out.
  std::vector<std::size_t> cut_short{};
  /// By job name, how long it ran, for each job whose start and finish are both recorded.
  std::map<std::string, Duration> run_times{};
};

/// Throws `io::FileError` for the first malformed line. The result points into the file.
CheckedLog check_log(const io::TextFile& file);

/// As `io::at_line`, but escapes the message, since the scheduler's messages quote names as they
/// are.
template <class Action>
void on_line(const io::TextFile& file, std::size_t line, Action action) {
  try {
    action();
  } catch (const InvalidInput& error) {
    throw io::FileError(file.name, line, 0, io::printable(error.what(), io::Escapes::json));
  }
}

}  // namespace accelsched::sim
