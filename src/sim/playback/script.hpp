#pragma once

#include <map>

#include <accelsched/scheduling/time.hpp>

#include "../../io/log/json.hpp"
#include "../../io/text.hpp"

namespace accelsched::sim {

/// A log whose every line has been found well formed, before any time is spent on playing it.
struct Script {
  struct Line : io::Line {
    std::optional<Time> at{};
  };

  /// They are parsed again when their turn comes, since their text is far smaller than their tree.
  std::vector<Line> lines{};
  std::vector<std::size_t> cut_short{};
  /// How long each job ran that was recorded from its start to its finish.
  std::map<std::string, Duration> run_times{};
};

Script check_log(const io::TextFile& file);

/// As `io::at_line`, and no name in the message can move the cursor.
template <class Action>
void on_line(const io::TextFile& file, std::size_t line, Action action) {
  try {
    action();
  } catch (const InvalidInput& error) {
    throw io::FileError(file.name, line, 0, io::log::printable(error.what()));
  }
}

}  // namespace accelsched::sim
