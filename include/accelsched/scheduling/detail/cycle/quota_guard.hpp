#pragma once

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include <accelsched/scheduling/detail/jobs/run_index.hpp>
#include <accelsched/scheduling/detail/reclaim/reclaims.hpp>

namespace accelsched::detail {

/// Within one scheduling cycle, keeps quota for the blocked jobs that the cycle has passed. Without
/// it, a stream of small jobs would starve a large one of quota, as it would of room without
/// backfill bookings. As with room, a later job may have the quota if it gives it back in time.
class QuotaGuard {
 public:
  QuotaGuard(const QueueTree& queues, const RunIndex& runs, const Reclaims& reclaims)
      : queues_(queues), runs_(runs), reclaims_(reclaims) {}

  void clear() {
    awaited_.clear();
    booked_.clear();
  }

  /// The job waits for this quota. Only the first to do so is looked after. Unless `may_be_passed`,
  /// no later job may have any of it.
  void note_waiting(const Job& job, const QuotaBreach& breach, bool may_be_passed) {
    const auto is_same = [&](const Awaited& other) {
      return other.breach.queue == breach.queue && other.breach.resource == breach.resource &&
             other.breach.kept_idle == breach.kept_idle;
    };
    if (std::ranges::any_of(awaited_, is_same)) return;
    awaited_.push_back({&job, breach, may_be_passed ? std::nullopt : std::optional{min_time}});
  }

  /// The job is booked to start then, so a later job that would still be running must leave it its
  /// quota.
  void note_booked(const Job& job, Time start) { booked_.push_back({&job, start}); }

  /// The earlier job, if any, for whose sake the queue may not take `demand` until `end`.
  const Job* kept_for(const Queue& queue, const Usage& demand, Time end) {
    for (Awaited& awaited : awaited_) {
      const QuotaBreach& breach = awaited.breach;
      // A limit binds the queues within it, and an idle guarantee those outside.
      if (demand[breach.resource] == 0 || queue.is_within(breach.queue) == breach.kept_idle)
        continue;
      if (end > start_of(awaited) && !has_spare(awaited, demand[breach.resource]))
        return awaited.job;
    }
    return booked_.empty() ? nullptr : booked_for(queue, demand, end);
  }

 private:
  static constexpr Time at_once = min_time + tick;

  struct Awaited {
    const Job* job;
    QuotaBreach breach;
    /// When the quota could be enough. It is worked out only if a later job asks.
    std::optional<Time> start;
  };
  struct Booked {
    const Job* job;
    Time start;
  };

  /// By how much the queue's limits on the resource would be broken with `more` of it, once the
  /// reclaims under way are over.
  static Wide excess_of(const Queue& queue, std::size_t resource, Wide more) {
    return queue.total.settled(resource) + more - *bound_on(queue.limit, resource);
  }

  Time start_of(Awaited& awaited) const {
    if (awaited.start) return *awaited.start;
    const auto [queue, resource, available, kept_idle] = awaited.breach;
    const Wide demand = awaited.job->demand()[resource];
    const Queue& root = queues_.root();
    awaited.start =
        kept_idle ? freed_at(root, resource, demand - available - root.total.leaving[resource])
                  : freed_at(*queue, resource, excess_of(*queue, resource, demand));
    // If what is leaving is enough, that is still not gone before the first deadline.
    if (const Reclaim* first = reclaims_.most_urgent();
        first != nullptr && *awaited.start == at_once)
      awaited.start = first->deadline;
    return *awaited.start;
  }

  /// Whether there will be `more` left over when the job that waits can start.
  [[nodiscard]] bool has_spare(const Awaited& awaited, Wide more) const {
    const auto [queue, resource, available, kept_idle] = awaited.breach;
    return !kept_idle && *awaited.start != min_time &&
           is_freed_by(*awaited.start, *queue, resource, awaited.job->demand()[resource] + more);
  }

  [[nodiscard]] bool is_freed_by(Time time, const Queue& queue, std::size_t resource,
                                 Wide demand) const {
    const Time freed = freed_at(queue, resource, excess_of(queue, resource, demand));
    return freed <= time && freed < unknown_end;
  }

  [[nodiscard]] const Job* booked_for(const Queue& queue, const Usage& demand, Time end) const {
    for (const Queue* at = &queue; at != nullptr; at = at->parent) {
      for (const Bound& limit : at->limit) {
        if (demand[limit.resource] == 0) continue;
        Wide needed = demand[limit.resource];
        for (const auto& [job, start] : booked_) {
          if (start >= end || !job->queue->is_within(at) || job->demand()[limit.resource] == 0)
            continue;
          needed += job->demand()[limit.resource];
          if (!is_freed_by(start, *at, limit.resource, needed)) return job;
        }
      }
    }
    return booked_beside_idle_guarantees(queue, demand, end);
  }

  [[nodiscard]] const Job* booked_beside_idle_guarantees(const Queue& queue, const Usage& demand,
                                                         Time end) const {
    if (!queues_.keeps_any_idle() || queues_.breach(queue, demand, Counting::present))
      return nullptr;
    const Job* first = nullptr;
    std::vector<ExtraUsage> extras;
    for (const auto& [job, start] : booked_) {
      if (start >= end) continue;
      if (first == nullptr) first = job;
      extras.push_back({job->queue, &job->demand()});
    }
    const auto breach = queues_.breach(queue, demand, Counting::present, extras);
    return breach && breach->kept_idle ? first : nullptr;
  }

  /// When the limits of the runs within the queue will have given back so much of the resource.
  [[nodiscard]] Time freed_at(const Queue& queue, std::size_t resource, Wide units) const {
    if (units <= 0) return at_once;
    std::vector<std::pair<Time, Wide>> ends;
    list_first_ends(queue, resource, units, ends);
    std::ranges::sort(ends);
    for (const auto& [end, freed] : ends) {
      if ((units -= freed) <= 0) return end;
    }
    return unknown_end;
  }

  void list_first_ends(const Queue& queue, std::size_t resource, Wide units,
                       std::vector<std::pair<Time, Wide>>& ends) const {
    for (const Queue* child : queue.children) list_first_ends(*child, resource, units, ends);
    for (const QueuePosition& position : runs_.ending_in(queue)) {
      Wide held = 0;
      for (const MemberAllocation& member : position.job->run->allocations)
        held += member.is_leaving ? 0 : member.usage[resource];
      ends.emplace_back(position.job->expected_end(), held);
      if ((units -= held) <= 0) return;
    }
  }

  const QueueTree& queues_;
  const RunIndex& runs_;
  const Reclaims& reclaims_;
  std::vector<Awaited> awaited_;
  std::vector<Booked> booked_;
};

}  // namespace accelsched::detail
