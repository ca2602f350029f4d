#pragma once

#include <span>
#include <vector>

#include <accelsched/scheduling/defrag.hpp>
#include <accelsched/scheduling/wait.hpp>

#include "rules.hpp"

namespace accelsched::storm {

/// What `why` said of a waiting job.
struct Answer {
  const Job* job = nullptr;
  Wait wait{};
};

/// Someone for whom room may be booked or held.
struct Claimant {
  const Job* job = nullptr;
  Demand demand{};
  /// Null for a declaration, and for a run that is under repair or about to move.
  const Wait* wait = nullptr;
  /// Whether room may be held for it, wherever it is in line.
  bool holds_room = false;
  /// Whether its queue's limit surely keeps it from starting now.
  bool is_over_limit = false;
  /// The nodes on which one of its members could ever be.
  NodeSet nodes = 0;
  /// See `Outlook::earliest_claim`.
  mutable std::optional<Time> earliest{};
};

/// Where a job is sure to be allowed, whatever has been booked or held for others.
struct Leeway {
  /// The nodes that are open to it, and those of them that others may have a claim on.
  NodeSet open = 0;
  NodeSet contested = 0;
  /// How many members those others have.
  int contestants = 0;
  /// Whether anyone may be ahead of it, and whether it passes someone by outranking them.
  bool has_rivals = false;
  bool outranks = false;
};

/// The state after one `decide`, as bounds on what the scheduler may have planned. Bookings cannot
/// be seen from outside, so a job is taken to claim every node that it could use.
class Outlook {
 public:
  Outlook(const Ledger& books, const Decisions& made, std::span<const Answer> asked,
          std::span<const Drain> under_way);

  /// Null if the job claims nothing: it runs, is not due, or could never run.
  [[nodiscard]] const Claimant* claimant(const Job& job) const;
  [[nodiscard]] bool holds_room(const Job& job) const;
  [[nodiscard]] bool is_room_held() const;
  [[nodiscard]] bool has_drain_for(const Job& job) const;
  /// Whether an enforced reclaim names the member; or any of the job's.
  [[nodiscard]] bool is_leaving(const Held& held) const;
  [[nodiscard]] bool is_leaving(const Job& job) const;
  /// Whether this `decide` stopped members to make room.
  [[nodiscard]] bool has_evicted() const;
  /// The most GPUs that are on offer, or promised to jobs other than this one.
  [[nodiscard]] int gpus_promised(const Job& except) const;

  /// The nodes that are neither cordoned nor closed to the job at any time of the span.
  [[nodiscard]] NodeSet open_to(const Job& job, Time from, Time until) const;
  /// Likewise, for the windows without an end alone.
  [[nodiscard]] NodeSet ever_open_to(const Job& job) const;
  /// Whether some limit, or a guarantee that is not lent, is too tight even if nothing runs.
  [[nodiscard]] bool is_beyond_quota(const Job& job) const;
  /// Whether the quotas surely allow that many more GPUs, with `others` set aside by queue.
  [[nodiscard]] bool has_quota(const Job& job, int gpus, std::span<const int> others = {}) const;

  /// When the member is planned to be gone: at its limit, or at a reclaim's deadline.
  [[nodiscard]] Time end_of(const Job& job, const Held& held) const;
  /// What firm runs are planned to leave at that time, if they did not have the `absent` members.
  [[nodiscard]] Rooms unowned_at(Time at, std::span<const Held> absent = {}) const;
  /// The first time at which that is enough for the demand.
  [[nodiscard]] Time earliest_fit(const Demand& demand, std::span<const Held> absent = {}) const;

  /// Nothing if its quota, or the depth of backfill, may keep the job waiting. With `outranking`,
  /// the claims of jobs that it could preempt do not count.
  [[nodiscard]] std::optional<Leeway> leeway(const Job& job, const Demand& demand, Time until,
                                             bool outranking = false) const;
  [[nodiscard]] bool fits(const Demand& demand, const Rooms& rooms, NodeSet nodes) const {
    return storm::fits(demand, ledger.hardware, rooms, nodes);
  }
  /// Whether the demand fits, wherever the others' members go.
  [[nodiscard]] bool fits(const Demand& demand, const Rooms& rooms, const Leeway& leeway) const;

  const Ledger& ledger;
  const Decisions& decisions;
  std::span<const Answer> answers;
  std::span<const Drain> drains;
  Time now;

  /// The healthy devices, with nothing on them.
  Rooms idle{};
  /// What firm runs leave; that less what borrowers have; and that less what is on offer.
  Rooms unowned{};
  Rooms unused{};
  Rooms vacant{};
  std::vector<Claimant> claimants;

 private:
  void measure_rooms();
  void list_claimants();
  void add_claimant(const Job& job, Demand demand, const Wait* wait, bool holds_room);
  [[nodiscard]] bool is_over_limit(const Job& job, int gpus, Time at) const;
  /// No room or quota can be kept for the claimant before this time.
  [[nodiscard]] Time earliest_claim(const Claimant& claimant) const;
  [[nodiscard]] std::vector<Time> planned_ends() const;
  [[nodiscard]] bool is_within_depth(int ahead, int blocked) const;
};

}  // namespace accelsched::storm
