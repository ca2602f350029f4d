#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include <accelsched/scheduling/decisions.hpp>

namespace accelsched {

/// How a job ended.
struct JobEnding {
  /// When it did.
  Time time{};
  /// Why it was given up; unset if it succeeded.
  std::optional<Cause> cause{};
};

/// All that a scheduler knows of a job. Of one that is gone, that is at most its `ending`.
struct JobStatus {
  /// Where it is in its life.
  JobState state = JobState::gone;
  /// What it needs, as last updated.
  Gang gang{};
  /// Its terms, as last updated.
  JobTerms terms{};
  /// When it was submitted or adopted.
  Time submitted{};
  /// For how long it has waited, over all its attempts. Time for which it was held, not yet due,
  /// or waiting for a dependency does not count.
  Duration waited{};
  /// Its present run.
  std::optional<RunId> run{};
  /// When that began.
  std::optional<Time> started{};
  /// Whether that is on borrowed resources.
  bool is_revocable = false;
  /// Whether that is someone else's work: see `Adoption::is_foreign`.
  bool is_foreign = false;
  /// Whether that has been sent a `Stop` that the host has yet to confirm.
  bool is_stopping = false;
  /// The open reclaims of that run, oldest first.
  std::vector<ReclaimId> reclaims{};
  /// For a gang under repair: how many members each role lacks. Otherwise empty.
  std::vector<std::size_t> missing{};
  /// For a gang under repair: when it is requeued unless it is whole again.
  std::optional<Time> repair_by{};
  /// Those of its `JobTerms::after` that have yet to succeed.
  std::vector<JobId> awaits{};
  /// Until when it gets no members, because its starts keep being taken back.
  std::optional<Time> paused_until{};
  /// How many retries it has used up.
  std::uint32_t failures = 0;
  /// How often it has been stopped whole for other jobs.
  std::uint32_t times_preempted = 0;
  /// Set if it is among the last `remembered_endings` jobs to have gone.
  std::optional<JobEnding> ending{};
  /// Whether its present run is still on trial: see `Backfill::trials`.
  bool is_on_trial = false;
};

/// How many jobs a scheduler remembers the end of, for `JobStatus::ending` and `JobTerms::after`.
inline constexpr std::size_t remembered_endings = 10'000;

/// The `JobStatus::waited` of the jobs that are in line now. All are zero if there are none.
struct WaitSummary {
  /// How many jobs there are. Those that are held, not yet due or waiting for a dependency are not
  /// in line.
  std::size_t jobs = 0;
  /// Their mean wait.
  Duration mean{};
  /// Half of them have waited no longer than this.
  Duration median{};
  /// Nine in ten have waited no longer than this.
  Duration p90{};
  /// The longest wait.
  Duration longest{};
};

}  // namespace accelsched
