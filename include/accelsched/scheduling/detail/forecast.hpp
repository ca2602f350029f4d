#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include <accelsched/scheduling/detail/matcher.hpp>
#include <accelsched/scheduling/detail/openings.hpp>

namespace accelsched::detail {

/// Finds when and where a blocked job can start. It counts openings until there are enough for each
/// role, and then has the placer confirm it on those nodes.
class Forecast {
 public:
  Forecast(const Timeline& timeline, const Loans& loans, AnyPolicy& policy,
           const std::vector<std::string>& levels)
      : timeline_(timeline),
        openings_(timeline),
        matcher_(timeline, loans, Window::Sight::future, policy, levels) {}

  /// The earliest booking after now, and no later than `latest`, that disturbs no other.
  std::optional<Booking> earliest(const Job& job, Time latest = never) {
    openings_.trim();
    for (std::size_t wish = 0; wish < wish_count(job.work->gang); ++wish) {
      begin(job, wish);
      horizon_ = latest == never ? never : job.end_if_started(latest);
      if (auto booking = search(job, latest)) return booking;
    }
    return std::nullopt;
  }

 private:
  /// One role's reading of the openings.
  struct Tally {
    Need need;
    std::set<Opening>::const_iterator next;
    std::set<Opening>::const_iterator end;
    /// A heap of the true gains and losses of nodes with marks, found as their openings come up.
    std::vector<Opening> corrected{};
    std::int64_t room = 0;

    [[nodiscard]] bool has_enough() const { return std::cmp_greater_equal(room, need.least); }
  };

  /// A node that has come up. Its room for each role is in `rooms_`.
  struct Site {
    std::uint32_t slot;
    Time gained_at;
  };

  static bool is_later(const Opening& a, const Opening& b) { return b < a; }

  void begin(const Job& job, std::size_t wish) {
    for (const Site& site : sites_) site_of_[site.slot] = none;
    site_of_.resize(timeline_.cluster().slot_count(), none);
    sites_.clear();
    rooms_.clear();
    tallies_.clear();
    for (std::size_t role = 0; role < job.work->gang.roles.size(); ++role) {
      Need need = need_of(job.work->gang, role, wish);
      if (need.least == 0) continue;
      const std::set<Opening>& openings = openings_.of(need.request);
      tallies_.push_back({std::move(need), openings.begin(), openings.end()});
    }
  }

  std::optional<Booking> search(const Job& job, Time latest) {
    // Confirming costs as much as all the counting so far, so after some failures it is done only
    // as the count grows by a quarter. That can make a large, constrained gang's time a little
    // late.
    constexpr std::size_t always_confirmed = 64;
    Time time = timeline_.now() + tick;
    std::size_t counted = 0;
    std::size_t confirm_at = 0;
    for (std::optional<Time> next = next_time(); next && *next <= latest;) {
      time = std::max(*next, time);
      for (std::size_t role = 0; role < tallies_.size(); ++role)
        counted += count_to(time, role, job, counted);
      next = next_time();
      const bool has_enough = std::all_of(tallies_.begin(), tallies_.end(),
                                          [](const Tally& tally) { return tally.has_enough(); });
      if (!has_enough || (counted < confirm_at && next && *next <= latest)) continue;
      if (auto booking = confirm(job, time)) return booking;
      confirm_at = counted < always_confirmed ? 0 : counted + counted / 4;
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<Time> next_time() const {
    std::optional<Time> next;
    for (const Tally& tally : tallies_) {
      if (tally.next != tally.end) next = std::min(next.value_or(never), tally.next->at);
      if (!tally.corrected.empty())
        next = std::min(next.value_or(never), tally.corrected.front().at);
    }
    return next;
  }

  /// Counts a role's openings up to `time`. Thousands can fall on one time, so it stops once that
  /// time alone has given the role enough, or has doubled the `counted` of earlier calls.
  std::size_t count_to(Time time, std::size_t role, const Job& job, std::size_t counted) {
    Tally& tally = tallies_[role];
    const std::int64_t before = tally.room;
    const bool wants_choice = prefers_busy_nodes(time);
    for (std::size_t steps = 0;; ++steps) {
      if (!tally.corrected.empty() && tally.corrected.front().at <= time) {
        std::pop_heap(tally.corrected.begin(), tally.corrected.end(), is_later);
        count(tally.corrected.back(), role);
        tally.corrected.pop_back();
        continue;
      }
      const bool is_sated =
          tally.has_enough() && steps > counted / 4 &&
          (!wants_choice || std::cmp_greater_equal(tally.room - before, tally.need.least));
      if (tally.next == tally.end || tally.next->at > time || is_sated) return steps;
      const Opening opening = *tally.next++;
      if (timeline_.marks(opening.slot).empty()) {
        count(opening, role);
      } else if (site_of_[opening.slot] == none) {
        add_site(opening.slot);
        for (Tally& each : tallies_) correct(each, opening.slot, job);
      }
    }
  }

  void add_site(std::uint32_t slot) {
    site_of_[slot] = static_cast<std::uint32_t>(sites_.size());
    sites_.push_back({slot, min_time});
    rooms_.resize(sites_.size() * tallies_.size());
  }

  void count(const Opening& opening, std::size_t role) {
    if (site_of_[opening.slot] == none) add_site(opening.slot);
    const std::uint32_t site = site_of_[opening.slot];
    rooms_[site * tallies_.size() + role] += opening.gain;
    tallies_[role].room += opening.gain;
    if (opening.gain > 0) sites_[site].gained_at = std::max(sites_[site].gained_at, opening.at);
  }

  /// A job needs its room for its whole span, so a dip counts from one span before it begins.
  void correct(Tally& tally, std::uint32_t slot, const Job& job) {
    const Node& node = *timeline_.cluster().node_at(slot);
    if (broken_rule(tally.need.request.labels, node.labels()) != nullptr) return;
    profile_.clear();
    const Viewpoint viewpoint{job.queue};
    timeline_.sweep(slot, &viewpoint, horizon_, [&](Time time, const NodeState& state) {
      const auto room =
          static_cast<std::int32_t>(headroom(tally.need.shape(), node.hardware(), state).tasks);
      if (profile_.empty() || profile_.back().second != room) profile_.emplace_back(time, room);
    });
    std::int32_t before = 0;
    std::size_t first = 0;
    std::size_t end = 0;  // the span covers the steps from `first` to here
    for (Time time = profile_.front().first; time != never;) {
      while (first + 1 < profile_.size() && profile_[first + 1].first <= time) ++first;
      while (end < profile_.size() && profile_[end].first < job.end_if_started(time)) ++end;
      std::int32_t room = profile_[first].second;
      for (std::size_t at = first; at < end; ++at) room = std::min(room, profile_[at].second);
      if (room != before) {
        tally.corrected.push_back({time, slot, room - std::exchange(before, room)});
        std::push_heap(tally.corrected.begin(), tally.corrected.end(), is_later);
      }
      time = first + 1 < profile_.size() ? profile_[first + 1].first : never;
      if (end < profile_.size()) time = std::min(time, profile_[end].first - *job.span + tick);
    }
  }

  /// Booking the nodes that are busy longest leaves the idle ones to others. But that rests on
  /// limits: where there are none, or they have passed, it would let the job starve.
  [[nodiscard]] bool prefers_busy_nodes(Time start) const {
    return start > timeline_.now() + tick && start < unknown_end;
  }

  std::optional<Booking> confirm(const Job& job, Time start) {
    order_.resize(sites_.size());
    for (std::uint32_t site = 0; site < order_.size(); ++site) order_[site] = site;
    const bool busy_first = prefers_busy_nodes(start);
    std::sort(order_.begin(), order_.end(), [&](std::uint32_t a, std::uint32_t b) {
      if (sites_[a].gained_at == sites_[b].gained_at) return sites_[a].slot < sites_[b].slot;
      return (sites_[a].gained_at > sites_[b].gained_at) == busy_first;
    });
    Booking booking{job.id, start, job.end_if_started(start)};
    matcher_.window().aim(job.queue, booking.start, booking.end);

    NodeMask mask;
    std::vector<std::int64_t> missing;
    for (const Tally& tally : tallies_)
      missing.push_back(static_cast<std::int64_t>(tally.need.least));
    std::size_t next_try = 0;
    for (std::size_t at = 0; at < order_.size(); ++at) {
      for (std::size_t role = 0; role < missing.size(); ++role) {
        const std::int32_t room = rooms_[order_[at] * missing.size() + role];
        if (room > 0) mask.allow({sites_[order_[at]].slot});
        missing[role] -= room;
      }
      if (*std::max_element(missing.begin(), missing.end()) > 0) continue;
      if (at < next_try && at + 1 < order_.size()) continue;
      if (const auto members = matcher_.find(*job.work, {.within = &mask, .least = true})) {
        booking.loads = loads_of(*members);
        if (busy_first) move_to_busy_devices(booking);
        return booking;
      }
      next_try = next_try == 0 ? at + 1 : 2 * at;
    }
    return std::nullopt;
  }

  void move_to_busy_devices(Booking& booking) {
    for (auto& [slot, load] : booking.loads) {
      const NodeState& now = timeline_.cluster().state_at(slot);
      const NodeState then = matcher_.window().state_at(slot);
      for (const DeviceGroup& group : timeline_.cluster().node_at(slot)->hardware().groups()) {
        const DeviceSet idle = now.with_free(group.healthy, 1);
        DeviceSet spare;
        for (const std::size_t device : then.with_free(group.healthy, 1) - idle) {
          if (load.share_of(device).is_zero()) spare.insert(device);
        }
        for (const std::size_t device : idle) {
          if (spare.empty() || load.share_of(device).is_zero()) continue;
          load.swap_devices(device, *spare.begin());
          spare = spare - spare.first(1);
        }
      }
    }
  }

  static constexpr std::uint32_t none = UINT32_MAX;

  const Timeline& timeline_;
  Openings openings_;
  Matcher matcher_;

  /// Nothing from this time on matters to the present search.
  Time horizon_ = never;

  // Kept between calls only to save allocations.
  std::vector<Tally> tallies_;
  std::vector<Site> sites_;
  std::vector<std::int32_t> rooms_;
  std::vector<std::uint32_t> site_of_;  // by slot
  std::vector<std::uint32_t> order_;
  std::vector<std::pair<Time, std::int32_t>> profile_;
};

}  // namespace accelsched::detail
