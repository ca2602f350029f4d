#pragma once

// A playback as it goes, by name, for the command to print.

#include <accelsched/sim/playback.hpp>

#include "../../io/log/decisions.hpp"

namespace accelsched::sim {

struct PlaybackStep {
  Time time{};
  /// The last line that had been read.
  std::size_t line = 0;
  /// Either a decision, or a word and a sentence.
  std::optional<io::log::Decision> decision{};
  std::string_view kind{};
  io::log::Name job{};
  std::string message{};
};

using StepListener = std::function<void(const PlaybackStep&)>;

Playback play_log(const io::TextFile& log, const PlaybackOptions& options,
                  const StepListener& listener);

}  // namespace accelsched::sim
