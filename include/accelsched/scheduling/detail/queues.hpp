#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <accelsched/scheduling/detail/usage.hpp>
#include <accelsched/scheduling/order.hpp>
#include <accelsched/scheduling/queue.hpp>
#include <accelsched/scheduling/wait.hpp>

namespace accelsched::detail {

struct Job;

/// A job's place in a line.
struct Ticket {
  OrderKey key{};
  std::uint64_t sequence = 0;
  Job* job = nullptr;

  friend bool operator<(const Ticket& a, const Ticket& b) {
    if (a.key[0] != b.key[0]) return a.key[0] < b.key[0];
    return a.key[1] != b.key[1] ? a.key[1] < b.key[1] : a.sequence < b.sequence;
  }
};

/// One line of a quota.
struct Bound {
  std::size_t of;  // by the meter's numbering
  Wide units;
};

struct Account {
  Usage used;
  /// To jobs for which room is being made, and in offers.
  Usage promised;
  /// By revocable runs.
  Usage borrowed;
  /// The part of `used` that has been asked back.
  Usage leaving;
  double past_share = 0;
  Time past_until = min_time;

  /// Once the preemptions under way are over.
  [[nodiscard]] Wide settled(std::size_t at) const { return used[at] + promised[at] - leaving[at]; }
};

struct Queue {
  std::string name{};
  std::size_t number = 0;
  Queue* parent = nullptr;
  std::vector<Queue*> children{};  // by name
  Quantity weight = 1;
  std::vector<Bound> guarantee{};
  std::vector<Bound> limit{};
  bool borrows = true;
  bool has_framework = false;
  /// How many offers it has had.
  std::uint64_t turns = 0;

  /// With the queues below, and without.
  Account total{};
  Account own{};
  std::size_t waiting = 0;
  std::size_t running = 0;

  /// Its own jobs that could start, and its own runs that could be preempted.
  std::set<Ticket> line{};
  std::set<Ticket> victims{};

  [[nodiscard]] bool is_within(const Queue* other) const {
    return this == other || (parent != nullptr && parent->is_within(other));
  }
};

/// Lower goes first: queues below their guarantee, by how far; then the others by weighted share.
using Standing = std::pair<bool, Wide>;

/// Two to the power of minus `halvings`. Library versions of this differ in their last bits.
inline double halved(double halvings) {
  if (halvings > 64) return 0;
  const double exponent = -halvings * 0.6931471805599453 / 1024;
  double term = 1;
  double value = 1;
  for (int power = 1; power <= 8; ++power) value += term *= exponent / power;
  for (int squarings = 0; squarings < 10; ++squarings) value *= value;
  return value;
}

/// The tree of queues: what each holds, may hold, and deserves.
class Queues {
 public:
  /// A quota that would be broken: by the limit of `queue`, or by what it keeps idle.
  struct Breach {
    const Queue* queue;
    std::size_t of;
    Wide available;
    bool kept_idle = false;
  };
  /// Which use counts against a limit.
  enum class Count : std::uint8_t { nothing, present, settled };

  explicit Queues(std::optional<FairSharing> sharing) : sharing_(sharing), root_(&by_name_[{}]) {
    if (!sharing) return;
    if (sharing->half_life) expect_valid(*sharing->half_life, "the half-life");
    if (sharing->half_life == Duration::zero()) throw InvalidInput("the half-life is zero");
    if (!(sharing->history_weight >= 0 && sharing->history_weight <= 1e6)) {
      throw InvalidInput("the history's weight must be from 0 to a million");
    }
  }
  Queues(const Queues&) = delete;
  Queues& operator=(const Queues&) = delete;
  ~Queues() = default;

  Meter meter;
  Usage capacity;

  [[nodiscard]] bool share_fairly() const { return sharing_.has_value(); }
  [[nodiscard]] std::size_t size() const { return by_name_.size(); }
  [[nodiscard]] Queue& root() const { return *root_; }
  [[nodiscard]] const std::map<std::string, Queue>& all() const { return by_name_; }

  Queue& named(const std::string& name) {
    const auto found = by_name_.find(name);
    if (found == by_name_.end()) throw InvalidInput("there is no queue '" + name + "'");
    return found->second;
  }

  Queue& made(const std::string& name) {
    expect_valid_name(name);
    if (const auto found = by_name_.find(name); found != by_name_.end()) return found->second;
    const std::size_t slash = name.rfind('/');
    Queue& parent = made(name.substr(0, slash == std::string::npos ? 0 : slash));
    const std::size_t number = size();
    Queue& queue = by_name_[name] = {.name = name, .number = number, .parent = &parent};
    const auto after = std::partition_point(parent.children.begin(), parent.children.end(),
                                            [&](const Queue* child) { return child->name < name; });
    parent.children.insert(after, &queue);
    return queue;
  }

  Queue& set(const QueueSpec& spec) {
    expect_valid_name(spec.name);
    if (spec.weight.is_zero()) throw InvalidInput("queue '" + spec.name + "' has a weight of zero");
    std::vector<Bound> guarantee = bounds_of(spec.guarantee, spec.name);
    std::vector<Bound> limit = bounds_of(spec.limit, spec.name);
    for (const Bound& floor : guarantee) {
      if (floor.units > units_in(limit, floor.of).value_or(floor.units)) {
        throw InvalidInput("queue '" + spec.name + "' is guaranteed more " + meter.name(floor.of) +
                           " than its limit");
      }
    }
    if (!spec.borrows) limit.insert(limit.begin(), guarantee.begin(), guarantee.end());
    Queue& queue = made(spec.name);
    queue.weight = spec.weight;
    queue.borrows = spec.borrows;
    queue.guarantee = std::move(guarantee);
    queue.limit = std::move(limit);
    std::erase(keepers_, &queue);
    if (!spec.lends) keepers_.push_back(&queue);
    return queue;
  }

  /// Enters `usage` in one column of the queue's accounts and those above it.
  void book(Queue& queue, Usage Account::*column, const Usage& usage, int sign, Time now) const {
    const auto enter = [&](Account& account) {
      if (column == &Account::used && sharing_ && sharing_->half_life) {
        account.past_share = past_share(account, now);
        account.past_until = now;
      }
      (account.*column).add(usage, sign);
    };
    enter(queue.own);
    for (Queue* at = &queue; at != nullptr; at = at->parent) enter(at->total);
  }

  /// Whether a node or a quota has that line.
  [[nodiscard]] bool count_on(std::size_t of) const {
    return capacity[of] != 0 ||
           std::any_of(by_name_.begin(), by_name_.end(), [of](const auto& entry) {
             return units_in(entry.second.guarantee, of) || units_in(entry.second.limit, of);
           });
  }

  /// Whether any quota could stand in the way of the queue's jobs.
  [[nodiscard]] bool binds(const Queue& queue) const {
    return !queue.limit.empty() ||
           (queue.parent != nullptr ? binds(*queue.parent) : !keepers_.empty());
  }

  [[nodiscard]] std::optional<Breach> breach(const Queue& queue, const Usage& demand,
                                             Count count) const {
    const auto held = [count](const Queue& by, std::size_t of) -> Wide {
      if (count == Count::nothing) return 0;
      return by.total.settled(of) + (count == Count::present ? by.total.leaving[of] : 0);
    };
    for (const Queue* at = &queue; at != nullptr; at = at->parent) {
      for (const Bound& limit : at->limit) {
        const Wide available = limit.units - held(*at, limit.of);
        if (demand[limit.of] > std::max<Wide>(available, 0)) return Breach{at, limit.of, available};
      }
    }
    for (std::size_t of = 0; !keepers_.empty() && of < demand.size(); ++of) {
      Breach kept{nullptr, of, capacity[of] - held(root(), of), true};
      for (const Queue* keeper : keepers_) {
        const Wide idle = units_in(keeper->guarantee, of).value_or(0) - held(*keeper, of);
        if (idle <= 0 || queue.is_within(keeper) || is_kept_above(*keeper, queue, of)) continue;
        kept.available -= idle;
        kept.queue = keeper;
      }
      if (kept.queue != nullptr && demand[of] > std::max<Wide>(kept.available, 0)) return kept;
    }
    return std::nullopt;
  }

  [[nodiscard]] QuotaShortfall describe(const Breach& breach, const Usage& demand) const {
    return {breach.queue->name, meter.name(breach.of), meter.amount(breach.of, demand[breach.of]),
            meter.amount(breach.of, breach.available), breach.kept_idle};
  }

  /// Under an order that does not share, only a guarantee sets queues apart.
  [[nodiscard]] Standing standing_of(const Queue& queue, Time now) const {
    if (!sharing_ && queue.guarantee.empty()) return {true, 0};
    const Standing standing = fair_standing_of(queue, now);
    return sharing_ || !standing.first ? standing : Standing{true, 0};
  }

  [[nodiscard]] Standing fair_standing_of(const Queue& queue, Time now) const {
    std::optional<Wide> filled;
    for (const Bound& floor : queue.guarantee) {
      if (floor.units == 0) continue;
      const Wide held = queue.total.used[floor.of] + queue.total.promised[floor.of];
      filled = std::max(filled.value_or(0), held * whole / floor.units);
    }
    if (filled && *filled < whole) return {false, *filled};
    return {true, weighed(queue.total, queue.guarantee, now) * whole / queue.weight.units()};
  }

  /// A queue's own jobs stand beside its children as one more child.
  [[nodiscard]] Standing standing_of_own_jobs(const Queue& queue, Time now) const {
    return {true, !sharing_ || queue.children.empty() ? 0 : weighed(queue.own, {}, now)};
  }

  [[nodiscard]] QueueStatus status_of(const Queue& queue, Time now) const {
    const auto listed = [this](const Usage& usage) {
      Quota amounts;
      for (std::size_t of = 0; of < usage.size(); ++of) {
        if (usage[of] != 0) amounts.push_back({meter.name(of), meter.amount(of, usage[of])});
      }
      return amounts;
    };
    return {listed(queue.total.used),
            listed(queue.total.borrowed),
            dominant_share(queue.total.used),
            past_share(queue.total, now),
            queue.waiting,
            queue.running};
  }

  /// From 0 to 1.
  [[nodiscard]] double dominant_share(const Usage& usage) const {
    return dominant_share(usage, capacity);
  }
  [[nodiscard]] double dominant_share(const Usage& usage, const Usage& all) const {
    double share = 0;
    for (std::size_t of = 0; of < usage.size(); ++of) {
      if (all[of] == 0 || meter.is_device_memory(of)) continue;
      share = std::max(share, static_cast<double>(usage[of]) / static_cast<double>(all[of]));
    }
    return share;
  }

  /// The dominant share, in billionths, of what exceeds a guarantee.
  [[nodiscard]] Wide share_beyond(const std::vector<Bound>& guarantee, const Usage& used) const {
    Wide share = 0;
    for (std::size_t of = 0; of < used.size(); ++of) {
      if (capacity[of] == 0 || used[of] == 0) continue;
      // A device is one pool, so its share stands for its memory too.
      if (meter.is_device_memory(of)) continue;
      share =
          std::max(share, (used[of] - units_in(guarantee, of).value_or(0)) * whole / capacity[of]);
    }
    return share;
  }

 private:
  template <class>
  friend struct Stored;

  static constexpr std::int64_t whole = Quantity::units_per_whole;
  static constexpr std::size_t max_depth = 32;

  static std::optional<Wide> units_in(const std::vector<Bound>& bounds, std::size_t of) {
    for (const Bound& bound : bounds) {
      if (bound.of == of) return bound.units;
    }
    return std::nullopt;
  }

  /// Whether a queue above the keeper keeps the resource from `asker` already.
  [[nodiscard]] bool is_kept_above(const Queue& keeper, const Queue& asker, std::size_t of) const {
    return std::any_of(keepers_.begin(), keepers_.end(), [&](const Queue* other) {
      return other != &keeper && keeper.is_within(other) && !asker.is_within(other) &&
             units_in(other->guarantee, of);
    });
  }

  static void expect_valid_name(const std::string& name) {
    if (name.starts_with('/') || name.ends_with('/') || name.find("//") != std::string::npos) {
      throw InvalidInput("queue name '" + name + "' has an empty part");
    }
    if (std::cmp_greater_equal(std::count(name.begin(), name.end(), '/'), max_depth)) {
      throw InvalidInput("queues nest at most 32 deep");
    }
  }

  std::vector<Bound> bounds_of(const Quota& quota, const std::string& queue) {
    std::vector<Bound> bounds;
    for (const Resource& given : quota) {
      if (given.name.empty()) throw InvalidInput("a resource needs a name");
      const std::size_t of = meter.number_of(given.name, given.amount.unit());
      if (units_in(bounds, of))
        throw InvalidInput("a quota of queue '" + queue + "' lists " + given.name + " twice");
      bounds.push_back({of, given.amount.units()});
    }
    return bounds;
  }

  [[nodiscard]] double past_share(const Account& account, Time now) const {
    if (!sharing_ || !sharing_->half_life) return 0;
    const double kept = halved(static_cast<double>((now - account.past_until).count()) /
                               static_cast<double>(sharing_->half_life->count()));
    return account.past_share * kept + dominant_share(account.used) * (1 - kept);
  }

  [[nodiscard]] Wide weighed(const Account& account, const std::vector<Bound>& guarantee,
                             Time now) const {
    Usage held = account.used;
    held.add(account.promised);
    const double past = sharing_ ? past_share(account, now) * sharing_->history_weight : 0;
    return share_beyond(guarantee, held) + static_cast<std::int64_t>(past * whole);
  }

  std::optional<FairSharing> sharing_;
  std::map<std::string, Queue> by_name_;
  Queue* root_;
  std::vector<const Queue*> keepers_;  // those that do not lend
};

}  // namespace accelsched::detail
