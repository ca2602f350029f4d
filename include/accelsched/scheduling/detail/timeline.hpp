#pragma once

#include <algorithm>
#include <list>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include <accelsched/cluster/cluster.hpp>
#include <accelsched/scheduling/detail/load.hpp>
#include <accelsched/scheduling/detail/queues.hpp>

namespace accelsched::detail {

/// An allocation, and when it is expected to end.
struct Tenant {
  AllocationId allocation{};
  Job* job = nullptr;
  /// `unknown_end` if there is no telling.
  Time end = unknown_end;
  /// It has been asked back, or a search for victims is trying that out.
  bool leaving = false;
};

/// Room kept for a waiting job; or, with no job, for an offer.
struct Booking {
  JobId job{};
  Time start{};
  Time end{};
  Loads loads{};
};

/// Nodes that are shut for a time to all but one queue, or to all.
struct Closure {
  std::string name{};
  Time start{};
  Time end{};
  const Queue* holder = nullptr;
  /// Whether they are open to revocable runs.
  bool lends = false;
  /// From now on and for good, so that no job should wait for it to end.
  bool is_standing = false;
  std::set<std::size_t> slots{};
};

/// Who is asking about the timeline, and what they count on.
struct Viewpoint {
  const Queue* queue = nullptr;
  /// Takes what has been asked back as gone.
  bool after_reclaims = false;
  bool borrows = false;
  bool sees_closures = true;
  /// A job whose bookings it does not see.
  std::optional<JobId> self{};

  [[nodiscard]] bool is_shut_out_by(const Closure& closure) const {
    return sees_closures && !(borrows && closure.lends) &&
           (queue == nullptr || !queue->is_within(closure.holder));
  }
};

/// What will be free on each node, as far as limits, bookings and closures tell. It knows nothing
/// of how they are decided, and does not own the last two.
class Timeline {
 public:
  explicit Timeline(const Cluster& cluster) : cluster_(cluster) {}

  [[nodiscard]] const Cluster& cluster() const { return cluster_; }
  [[nodiscard]] Time now() const { return now_; }
  void set_now(Time time) { now_ = time; }

  // What has changed: nodes themselves; those or their tenants; bookings and closures.
  [[nodiscard]] const ChangeLog& node_changes() const { return node_changes_; }
  [[nodiscard]] const ChangeLog& tenant_changes() const { return tenant_changes_; }
  [[nodiscard]] const ChangeLog& mark_changes() const { return mark_changes_; }

  void node_changed(std::size_t slot) {
    if (slot >= rows_.size()) rows_.resize(slot + 1);
    mark_changes_.reserve(slot + 1);
    node_changes_.touch(slot);
    tenant_changes_.touch(slot);
  }

  /// For a change that the timeline cannot see, such as in the node's slack.
  void touch(std::size_t slot) { tenant_changes_.touch(slot); }

  /// Oldest first.
  [[nodiscard]] const std::vector<Tenant>& tenants(std::size_t slot) const {
    return rows_[slot].tenants;
  }

  void move_in(std::size_t slot, Tenant tenant) {
    rows_[slot].tenants.push_back(tenant);
    tenant_changes_.touch(slot);
  }
  void move_out(std::size_t slot, AllocationId id) {
    std::erase_if(rows_[slot].tenants,
                  [id](const Tenant& tenant) { return tenant.allocation == id; });
    tenant_changes_.touch(slot);
  }
  /// For changing it.
  Tenant& tenant(std::size_t slot, AllocationId id) {
    tenant_changes_.touch(slot);
    std::vector<Tenant>& all = rows_[slot].tenants;
    return *std::find_if(all.begin(), all.end(),
                         [id](const Tenant& each) { return each.allocation == id; });
  }

  void add(const Booking& booking) {
    for (const auto& [slot, load] : booking.loads)
      add_mark(slot, {booking.start, booking.end, &booking, &load});
  }
  void remove(const Booking& booking) {
    for (const auto& entry : booking.loads)
      remove_mark(entry.first, booking.start, &booking, nullptr);
  }
  void add(const Closure& closure) {
    closures_.push_back(&closure);
    for (const std::size_t slot : closure.slots)
      add_mark(slot, {closure.start, closure.end, nullptr, nullptr, &closure});
  }
  void remove(const Closure& closure) {
    std::erase(closures_, &closure);
    for (const std::size_t slot : closure.slots)
      remove_mark(slot, closure.start, nullptr, &closure);
  }

  /// A booking's or a closure's claim on one node.
  struct Mark {
    Time start;
    Time end;
    const Booking* booking = nullptr;
    const Load* load = nullptr;
    const Closure* closure = nullptr;

    [[nodiscard]] auto rank() const {
      return std::tuple{start, end, booking != nullptr ? std::optional{booking->job} : std::nullopt,
                        closure != nullptr ? std::string_view{closure->name} : ""};
    }
  };
  /// By rank, so that nothing depends on the order in which they were made.
  [[nodiscard]] const std::vector<Mark>& marks(std::size_t slot) const { return rows_[slot].marks; }
  [[nodiscard]] const std::vector<const Closure*>& closures() const { return closures_; }

  /// Calls `visit(slot)` for each mark that starts from `from` on and before `until`.
  template <class Visit>
  void for_each_start(Time from, Time until, Visit visit) const {
    for (auto at = starts_.lower_bound({from, 0}); at != starts_.end() && at->first < until; ++at) {
      visit(at->second);
    }
  }

  /// The start of the last mark before `until`. Work that ends after it meets the same marks.
  [[nodiscard]] Time last_start_before(Time until) const {
    const auto after = starts_.lower_bound({until, 0});
    return after == starts_.begin() ? min_time : std::prev(after)->first;
  }

  /// Calls `visit(time, state)` with what is free from now on, and again at each change before
  /// `until`. Work that is past its limit ends at the next tick. Without a viewpoint, marks are
  /// left out, and times are as given, so that the answer does not depend on the present.
  template <class Visit>
  void sweep(std::size_t slot, const Viewpoint* viewpoint, Time until, Visit visit) const {
    Changes changes = changes_on(slot, viewpoint, until);
    std::sort(changes.begin(), changes.end(),
              [](const Change& a, const Change& b) { return a.at < b.at; });
    NodeState unbooked = cluster_.state_at(slot);
    Load booked;
    int closures = 0;
    auto change = changes.begin();
    for (Time time = viewpoint != nullptr ? now_ : min_time;; time = change->at) {
      for (; change != changes.end() && change->at <= time; ++change) {
        if (change->freed != nullptr) {
          give_back(unbooked, *change->freed);
        } else if (change->load != nullptr) {
          change->begins ? booked.add(*change->load) : booked.remove(*change->load);
        } else {
          closures += change->begins ? 1 : -1;
        }
      }
      NodeState state = unbooked;
      booked.take_from(state);
      state.cordoned = state.cordoned || closures > 0;
      visit(time, state);
      if (change == changes.end()) return;
    }
  }

  /// What is free throughout.
  [[nodiscard]] NodeState free_during(std::size_t slot, Viewpoint viewpoint, Time from,
                                      Time until) const {
    if (from <= now_ && !viewpoint.after_reclaims) {
      // With no mark in the way, room only grows.
      const std::vector<Mark>& all = rows_[slot].marks;
      const auto matters = [&](const Mark& mark) { return mark.start < until; };
      if (std::none_of(all.begin(), all.end(), matters)) return cluster_.state_at(slot);
    }
    NodeState least;
    sweep(slot, &viewpoint, until, [&](Time time, const NodeState& state) {
      time <= std::max(from, now_) ? static_cast<void>(least = state)
                                   : Load::intersect(least, state);
    });
    return least;
  }

 private:
  struct Row {
    std::vector<Tenant> tenants;
    std::vector<Mark> marks;
  };

  struct Change {
    Time at;
    const Placement* freed = nullptr;
    const Load* load = nullptr;
    bool begins = false;
  };
  using Changes = boost::container::small_vector<Change, 48>;

  [[nodiscard]] Changes changes_on(std::size_t slot, const Viewpoint* viewpoint, Time until) const {
    Changes changes;
    // Jobs without a limit are taken to end one a tick, oldest first, so the node with the fewest
    // comes free first, and a booking there is never put off by newer ones.
    Time next_unknown = unknown_end;
    const Job* last_unknown = nullptr;
    for (const Tenant& tenant : rows_[slot].tenants) {
      Time end = tenant.end;
      if (end == unknown_end) {
        if (std::exchange(last_unknown, tenant.job) != tenant.job) next_unknown += tick;
        end = next_unknown;
      }
      if (viewpoint != nullptr)
        end = viewpoint->after_reclaims && tenant.leaving ? now_ : std::max(end, now_ + tick);
      if (end < until) changes.push_back({end, &cluster_.allocation(tenant.allocation).placement});
    }
    if (viewpoint == nullptr) return changes;
    for (const Mark& mark : rows_[slot].marks) {
      if (mark.start >= until || mark.end <= now_) continue;
      if (mark.closure != nullptr ? !viewpoint->is_shut_out_by(*mark.closure)
                                  : mark.booking->job == viewpoint->self)
        continue;
      changes.push_back({mark.start, nullptr, mark.load, true});
      if (mark.end < until) changes.push_back({mark.end, nullptr, mark.load, false});
    }
    return changes;
  }

  void add_mark(std::size_t slot, const Mark& mark) {
    std::vector<Mark>& all = rows_[slot].marks;
    const auto is_before = [&](const Mark& other) { return other.rank() < mark.rank(); };
    all.insert(std::partition_point(all.begin(), all.end(), is_before), mark);
    starts_.insert({mark.start, slot});
    mark_changes_.touch(slot);
  }

  void remove_mark(std::size_t slot, Time start, const Booking* booking, const Closure* closure) {
    std::erase_if(rows_[slot].marks, [&](const Mark& mark) {
      return mark.booking == booking && mark.closure == closure;
    });
    // It is missing only if memory ran out while it was being added.
    if (const auto listed = starts_.find({start, slot}); listed != starts_.end())
      starts_.erase(listed);
    mark_changes_.touch(slot);
  }

  const Cluster& cluster_;
  Time now_ = min_time;
  std::vector<Row> rows_;  // by slot
  std::vector<const Closure*> closures_;
  std::multiset<std::pair<Time, std::size_t>> starts_;
  ChangeLog node_changes_;
  ChangeLog tenant_changes_;
  ChangeLog mark_changes_;
};

/// Bookings that stand on the timeline only while this lives.
class PassingBookings {
 public:
  explicit PassingBookings(Timeline& timeline) : timeline_(timeline) {}
  PassingBookings(const PassingBookings&) = delete;
  PassingBookings& operator=(const PassingBookings&) = delete;
  ~PassingBookings() {
    for (const Booking& booking : bookings_) timeline_.remove(booking);
  }

  void add(Booking booking) { timeline_.add(bookings_.emplace_back(std::move(booking))); }

 private:
  Timeline& timeline_;
  std::list<Booking> bookings_;
};

}  // namespace accelsched::detail
