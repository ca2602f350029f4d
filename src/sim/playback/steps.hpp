#pragma once

// The steps of a replay as they happen, for the command to print.

#include <accelsched/sim/playback.hpp>

#include "../../io/log/decisions.hpp"

namespace accelsched::sim {

struct PlaybackStep {
  Time time{};
  /// The last line that had been read.
  std::size_t line = 0;
  /// If it is set, the fields below are not.
  std::optional<io::log::Decision> decision{};
  /// "finish", which has a `job`; or "ignored", "refused" or "snapshot", which have a `message`.
  std::string_view kind{};
  io::log::Name job{};
  std::string message{};
};

using StepListener = std::function<void(const PlaybackStep&)>;

Playback play_log(const io::TextFile& log, const PlaybackOptions& options,
                  const StepListener& listener);

}  // namespace accelsched::sim
