#pragma once

// Plays a log of a scheduler's calls, recorded or written by hand. See docs/replay.md.

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <accelsched/io/files.hpp>
#include <accelsched/placement/any_policy.hpp>
#include <accelsched/scheduling/options.hpp>
#include <accelsched/scheduling/order.hpp>
#include <accelsched/scheduling/wait.hpp>

namespace accelsched::sim {

struct PlaybackOptions {
  // Each replaces the log's setting. One that the log calls "custom" must be given.
  std::optional<AnyOrder> order{};
  std::optional<AnyPolicy> policy{};
  std::optional<Backfill> backfill{};
  /// For priority and for guarantees.
  std::optional<bool> preempt{};
  std::optional<Defrag> defrag{};
  std::optional<Lending> lending{};

  /// When to stop. By default once the scheduler is at rest; or, with `why`, at the last line.
  std::optional<Time> until{};
  /// The name or the key of a job to ask about then.
  std::optional<std::string> why{};
  std::function<void(Time, const Decisions&)> on_decide{};
};

struct Playback {
  /// The first entry that differs, as JSON: a decision, a `next_call`, or null for none.
  struct Difference {
    std::size_t line = 0;
    std::string recorded{};
    std::string replayed{};
  };

  struct Answer {
    std::string job{};
    JobState state = JobState::gone;
    std::optional<Wait> wait{};
    /// The name of `wait->behind`.
    std::optional<std::string> behind{};
  };

  /// When it stopped.
  Time time{};
  SchedulerCounters counters{};
  /// How many lines of recorded decisions were made again, before any difference.
  std::size_t matched = 0;
  std::optional<Difference> difference{};
  std::optional<Answer> why{};
  /// The lines that a crash or a failed write left unfinished. They are skipped.
  std::vector<std::size_t> cut_short{};
};

/// Throws `io::FileError` for a line that is wrong or that the scheduler rejects.
Playback play_log(const io::TextFile& log, const PlaybackOptions& options = {});

}  // namespace accelsched::sim
