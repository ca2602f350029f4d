#pragma once

#include <map>
#include <optional>
#include <utility>
#include <vector>

#include <accelsched/placement/policies/first_fit.hpp>
#include <accelsched/scheduling/detail/fit/matcher.hpp>
#include <accelsched/scheduling/detail/jobs/job.hpp>
#include <accelsched/scheduling/detail/quota/queue_tree.hpp>

namespace accelsched::detail {

/// The outcome of trying to start a job now.
enum class Fit : std::uint8_t { fits, no_room, over_quota };

/// Answers "does this job fit?". It owns the placement policy, the matchers and their indexes, and
/// every remembered "no". `SchedulerOptions::use_caches` switches the indexes and the memory off.
class FitOracle {
 public:
  struct Parts {
    const SchedulerOptions& options;
    const Timeline& timeline;
    const Loans& loans;
    const QueueTree& queues;
    Meter& meter;
  };

  /// Throws if the options' network levels are invalid.
  FitOracle(Parts parts, AnyPolicy policy)
      : parts_(parts),
        policy_(std::move(policy)),
        domains_(parts.timeline.cluster(), policy_, parts.options.levels, parts.options.use_caches),
        idle_(&matcher(Window::Kind::idle)) {}

  [[nodiscard]] const AnyPolicy& policy() const { return policy_; }

  /// A remembered failure holds for as long as this stays the same.
  [[nodiscard]] std::uint64_t epoch() const {
    return parts_.timeline.capacity_epoch() + parts_.queues.settings_epoch() + filter_epoch_;
  }

  /// A policy's filter may change its mind at any time, so its refusals last for one `decide`.
  void begin_decide() {
    if (policy_.has_check()) ++filter_epoch_;
  }

  // Matchers

  /// Made when it is first needed, since most kinds index every node.
  Matcher& matcher(Window::Kind kind, const Queue* viewer = nullptr) {
    const auto found = matchers_.find({kind, viewer});
    if (found != matchers_.end()) return found->second;
    const bool scans = !parts_.options.use_caches || Window::is_for_scanning(kind);
    return matchers_
        .try_emplace({kind, viewer}, Window{parts_.timeline, parts_.loans, kind},
                     kind == Window::Kind::idle ? SharedPolicy{&first_fit_}
                                                : SharedPolicy{&policy_, nullptr, &domains_},
                     parts_.options.levels, scans ? Search::scan : Search::index)
        .first->second;
  }

  /// The cluster with nothing running. It does not ask the host's policy.
  Matcher& idle() { return *idle_; }

  /// What the queue has free from now until `until`. Only queues that see the same reservations
  /// share an index: with one for all, every reserved node would change whenever another queue
  /// asked.
  Matcher& present(const Queue* queue, Time until) {
    const Queue* viewer = parts_.timeline.viewer_for(queue);
    Matcher& found = matcher(Window::Kind::present, viewer);
    found.window().aim(viewer, min_time, until);
    return found;
  }

  /// Frees the queue's own index, if it has no reservation left.
  void forget_unless_viewer(const Queue& queue) {
    if (parts_.timeline.viewer_for(&queue) != &queue)
      matchers_.erase({Window::Kind::present, &queue});
  }

  /// For when a queue is removed, since these indexes remember whose turn it last was.
  void forget_queues() {
    using enum Window::Kind;
    for (const Window::Kind kind : {after_reclaims, on_trial, free_devices, slack_devices})
      matchers_.erase({kind, nullptr});
  }

  /// Places the job's minimum so that `is_allowed(usage)` holds. The usage depends on the fallback
  /// and the devices that it gets, so if the best placement is not allowed, every node is looked
  /// at.
  template <class IsAllowed>
  std::optional<Members> find_minimum(Matcher& on, const Job& job, const NodeMask* within,
                                      IsAllowed is_allowed) {
    const Matcher::Options minimum{.within = within, .minimum_only = true};
    const auto is_good = [&](const std::optional<Members>& members) {
      return is_allowed(job.usage_with(*members, parts_.meter));
    };
    // No placement uses less than the job's demand.
    if (!is_allowed(job.demand())) return std::nullopt;
    std::optional<Members> members = on.find(*job.job_class, minimum);
    if (!members || is_good(members)) return members;
    const std::vector<Role>& roles = job.gang().roles;
    const auto is_too_much = [&](const Candidate& one) {
      Usage all;
      all.add(parts_.meter.usage_of({one.resources(), one.device_requests(), {}}, one.devices(),
                                    one.hardware()),
              static_cast<std::int64_t>(roles.size() == 1 ? roles[0].count : 1));
      return !is_allowed(all);
    };
    members = on.find_without(is_too_much, *job.job_class, minimum);
    return members && is_good(members) ? std::move(members) : std::nullopt;
  }

  // Could it ever run?

  /// Whether the class fits once everything has ended, on the nodes that no permanent reservation
  /// takes from the queue before `until`. Throws if the gang names an unknown network level.
  bool fits_idle_cluster(JobClass& job_class, const Queue* queue, Time until = min_time) {
    const Timeline& timeline = parts_.timeline;
    const Queue* viewer = timeline.viewer_for(queue);
    FitCache::View& known = job_class.fit_cache.view_of(viewer);
    if (known.idle_epoch != timeline.layout_epoch() || !parts_.options.use_caches) {
      known.idle_epoch = timeline.layout_epoch();
      known.fits_below = 0;
      known.fails_from = SIZE_MAX;
    }
    const std::span<const NodeReservation* const> met = permanent_before(until);
    if (met.size() < known.fits_below) return true;
    if (met.size() >= known.fails_from) return false;
    std::optional<NodeMask> open;
    for (const NodeReservation* reservation : met) {
      if (!Viewpoint{viewer}.is_shut_out_by(*reservation)) continue;
      if (!open) open = NodeMask::all_but();
      for (const std::size_t slot : reservation->slots)
        open->forbid(timeline.cluster().id_at(slot));
    }
    const bool fits = idle().fits(job_class, open ? &*open : nullptr);
    fits ? known.fits_below = met.size() + 1 : known.fails_from = met.size();
    return fits;
  }

  /// When the job, if it is still waiting, will no longer end before the next permanent
  /// reservation begins.
  [[nodiscard]] std::optional<Time> next_closure_for(const Job& job) const {
    const auto& all = parts_.timeline.permanent_reservations();
    if (all.empty() || !job.span) return std::nullopt;
    const std::size_t met = permanent_before(job.end_if_started(parts_.timeline.now())).size();
    return met < all.size() ? std::optional{all[met]->start - *job.span + tick} : std::nullopt;
  }

  /// As above, but a job that may borrow can also count on reserved nodes.
  bool fits_idle_cluster(const Job& job) {
    const Time until = job.end_if_started(parts_.timeline.now());
    return fits_idle_cluster(*job.job_class, job.queue, until) ||
           (may_borrow(job) && could_borrow_until(job, until));
  }

  /// Whether its quota would let the job start somewhere if nothing else ran.
  bool fits_idle_quota(const Job& job) {
    const auto is_within = [&](const Usage& usage) {
      return !parts_.queues.breach(*job.queue, usage, Counting::nothing);
    };
    return !parts_.queues.is_limited(*job.queue) || find_minimum(idle(), job, nullptr, is_within);
  }

  [[nodiscard]] bool may_borrow(const Job& job) const {
    return job.terms.best_effort && parts_.options.lending && QueueTree::borrows(*job.queue) &&
           !job.has_been_stopped_enough(parts_.options);
  }

  /// The class cannot start firmly before this: see `Pin`.
  [[nodiscard]] Time first_room_for(const JobClass& job_class) const {
    if (!parts_.options.use_caches) return min_time;
    return job_class.fit_cache.pin_.first_room(parts_.timeline, job_class.gang);
  }

  // Can it run now? Most jobs behind a blocked one are like another that has just failed, so these
  // three call `search` only if no such failure is remembered.

  /// `search(learn)` tries to place the job firmly, and returns a `Fit`. The policy observes each
  /// job once, so a job's first search is always made.
  template <class Searcher>
  Fit try_firm(Job& job, Searcher search) {
    FitCache::FailedQuota& over_quota = job.job_class->fit_cache.over_quota_;
    FitCache::FailedFit& failed = view_of(job).firm;
    if (job.is_observed && parts_.options.use_caches) {
      if (covers(failed, job) || first_room_for(*job.job_class) != min_time) return Fit::no_room;
      if (over_quota.queue == job.queue && over_quota.failed == quota_failure_of(job))
        return Fit::over_quota;
    }
    const Fit fit = search(!std::exchange(job.is_observed, true));
    if (fit == Fit::no_room && !covers(failed, job)) failed = failure_of(job);
    if (fit == Fit::over_quota) over_quota = {quota_failure_of(job), job.queue};
    return fit;
  }

  /// `search()` tries to place the job on revocable resources, and returns whether it could.
  template <class Searcher>
  bool try_revocable(const Job& job, Searcher search) {
    return try_unless(view_of(job).revocable, job, search);
  }

  /// As above, on room that is free or only booked.
  template <class Searcher>
  bool try_on_trial(const Job& job, Searcher search) {
    return try_unless(view_of(job).on_trial, job, search);
  }

 private:
  template <class>
  friend struct Stored;

  template <class Searcher>
  bool try_unless(FitCache::FailedFit& failed, const Job& job, Searcher search) {
    if (covers(failed, job)) return !parts_.options.use_caches && search();
    if (search()) return true;
    failed = failure_of(job);
    return false;
  }

  [[nodiscard]] std::span<const NodeReservation* const> permanent_before(Time until) const {
    const auto& all = parts_.timeline.permanent_reservations();
    return {all.begin(), std::ranges::lower_bound(all, until, {}, &NodeReservation::start)};
  }

  bool could_borrow_until(const Job& job, Time until) {
    NodeMask open = NodeMask::all_but();
    for (const NodeReservation* reservation : permanent_before(until)) {
      if (!Viewpoint{.queue = job.queue, .borrows = true}.is_shut_out_by(*reservation)) continue;
      for (const std::size_t slot : reservation->slots)
        open.forbid(parts_.timeline.cluster().id_at(slot));
    }
    return idle().fits(*job.job_class, &open);
  }

  [[nodiscard]] FitCache::View& view_of(const Job& job) const {
    return job.job_class->fit_cache.view_of(parts_.timeline.viewer_for(job.queue));
  }

  [[nodiscard]] FitCache::FailedFit failure_of(const Job& job) const {
    const Timeline& timeline = parts_.timeline;
    return {epoch(), timeline.last_start_before(job.end_if_started(timeline.now()))};
  }

  /// Less room turns "over quota" into "no room", so this holds only while nothing at all changes,
  /// and only for a job that meets the same commitments.
  [[nodiscard]] FitCache::FailedFit quota_failure_of(const Job& job) const {
    FitCache::FailedFit failure = failure_of(job);
    failure.epoch +=
        parts_.timeline.use_changes().now() + parts_.timeline.commitment_changes().now();
    return failure;
  }

  [[nodiscard]] bool covers(const FitCache::FailedFit& failed, const Job& job) const {
    return failed.epoch == epoch() && job.end_if_started(parts_.timeline.now()) > failed.ends_after;
  }

  Parts parts_;
  AnyPolicy policy_;
  LedgerDomains domains_;
  AnyPolicy first_fit_{FirstFit{}};
  std::map<std::pair<Window::Kind, const Queue*>, Matcher> matchers_;
  Matcher* idle_;
  std::uint64_t filter_epoch_ = 0;
};

}  // namespace accelsched::detail
