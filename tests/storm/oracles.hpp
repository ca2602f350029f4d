#pragma once

// The oracles, by promise. Each looks at the outcome of one `decide`, and throws a `Violation`.

#include <map>
#include <vector>

#include "outlook.hpp"
#include "verdicts.hpp"

namespace accelsched {
class Scheduler;
}

namespace accelsched::storm {

void check_safety(const Outlook& outlook, const Scheduler& scheduler, Verdicts& verdicts);
/// The part of safety that also applies to a task that is started on an offer.
void check_arrival(const Ledger& ledger, const Arrival& arrival, Verdicts& verdicts);

/// Every job that can run does.
class ProgressOracles {
 public:
  void check(const Outlook& outlook, Verdicts& verdicts);
  /// For when nothing runs, and nothing more is due.
  static void check_rest(const Outlook& outlook, Verdicts& verdicts);

 private:
  void check_strict_order(const Outlook& outlook, Verdicts& verdicts) const;
  void check_fixed_point(const Outlook& outlook, Verdicts& verdicts);

  /// As of the last `decide`: who may have held room, and its time if it had to be final.
  std::vector<const Job*> holders_;
  std::optional<Time> settled_at_;
};

/// No eviction is in vain.
class EvictionOracles {
 public:
  void check(const Outlook& outlook, Verdicts& verdicts);

 private:
  /// The reclaims that have been opened for one job.
  struct Pledge {
    const Job* job = nullptr;
    /// The ledger's count of changes and cancellations when it began.
    std::size_t upsets = 0;
    std::vector<ReclaimId> awaited{};
    bool has_cost_work = false;
    bool is_excused = false;
  };

  /// Returns whether the pledge is over.
  static bool follow(Pledge& pledge, const Outlook& outlook, Verdicts& verdicts);
  void check_beneficiaries(const Outlook& outlook, Verdicts& verdicts);
  void check_fresh_starts(const Outlook& outlook, Verdicts& verdicts);
  void check_restarts_in_place(const Outlook& outlook, Verdicts& verdicts) const;

  std::vector<Pledge> pledges_;
  /// The members that have been started at `last_call_`, with no event since.
  std::vector<AllocationId> fresh_;
  Time last_call_{};
  std::optional<Time> next_call_;
};

/// No job is stopped for others more often than the settings allow.
void check_stops_are_bounded(const Outlook& outlook, Verdicts& verdicts);

/// Only runs on trial are stopped as such, and they keep nobody ahead of them waiting.
void check_trials(const Outlook& outlook, const Scheduler& scheduler, Verdicts& verdicts);

/// The right victims are taken, and gangs are repaired.
void check_victims(const Outlook& outlook, Verdicts& verdicts);

/// A retry avoids the nodes that failed it.
void check_retries(const Outlook& outlook, Verdicts& verdicts);

/// `why` is true, and its estimates are kept.
class WaitOracles {
 public:
  void check(const Outlook& outlook, Verdicts& verdicts);

 private:
  struct Promise {
    Time start{};
    /// The jobs that were ahead, all of them booked.
    std::vector<const Job*> ahead{};
    /// The ledger's counts when it was made.
    std::size_t decisions = 0;
    std::size_t early_ends = 0;
  };

  [[nodiscard]] bool is_upset(const Outlook& outlook);
  static bool still_binds(const Promise& promise, const Job& job, const Outlook& outlook);
  static std::optional<Promise> promise_in(const Answer& answer, const Outlook& outlook);

  /// By the job's sequence number.
  std::map<std::size_t, std::pair<const Job*, Promise>> promises_;
  std::size_t upsets_ = 0;
};

/// Such as "20 s".
std::string text_of(Time time);

}  // namespace accelsched::storm
