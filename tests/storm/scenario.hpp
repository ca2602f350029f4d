#pragma once

// What a storm does to a scheduler, as a plain value that can be shrunk. Times are in beats, whose
// length is a setting. GPUs are in thousandths. An event about something absent does nothing.

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <variant>
#include <vector>

#include <accelsched/scheduling/job.hpp>

namespace accelsched::storm {

inline constexpr int whole_gpu = 1000;
inline constexpr int cpus_per_node = 12;
inline constexpr std::size_t max_nodes = 16;
inline constexpr std::size_t max_gpus_per_node = 8;
/// The depth of `Settings::Passing::shallow`, which has two bookings.
inline constexpr int shallow_depth = 4;

/// A bit for each node number.
using NodeSet = std::uint32_t;
constexpr NodeSet only(std::size_t node) { return NodeSet{1} << node; }
constexpr bool has(std::uint32_t bits, std::size_t at) { return (bits >> at & 1U) != 0; }

/// Every storm has this tree of queues. The last two are the frameworks'.
inline constexpr std::array<std::string_view, 7> queue_names{"", "a", "b", "b/x", "c", "a/f", "g"};
inline constexpr std::array<std::size_t, 7> queue_parents{0, 0, 0, 2, 0, 1, 0};
inline constexpr std::size_t first_framework_queue = 5;

constexpr bool is_within(std::size_t queue, std::size_t outer) {
  return queue == outer || (queue != 0 && is_within(queue_parents[queue], outer));
}

/// The members of one role.
struct Need {
  int count = 0;
  int cpus = 0;
  int gpus = 0;

  friend bool operator==(const Need&, const Need&) = default;
};

/// What a job asks for: workers, and perhaps chiefs, which never take a fraction of a GPU.
struct Shape {
  Need workers{1};
  Need chiefs{};
  /// How many more workers it can use.
  int extras = 0;
  std::optional<int> model{};
  /// Whether any other model will do, if `model` has no room.
  bool falls_back = false;
  std::optional<int> pool{};
  std::optional<std::size_t> host{};
  bool in_one_rack = false;
  bool one_gpu_model = false;
  bool equal_per_node = false;
  int per_node = 0;
  Spacing spacing = Spacing::pack;
  bool tolerates = false;
  /// A node that it keeps off.
  std::optional<std::size_t> avoids{};
  /// Whether its pool is asked for by alternative terms with numeric bounds.
  bool compares_labels = false;
  /// If not zero, the workers come in segments of this many, each in one rack.
  int segment = 0;
  bool has_workers_in_one_rack = false;
  bool spreads_over_racks = false;

  [[nodiscard]] int gpus() const {
    return workers.count * workers.gpus + chiefs.count * chiefs.gpus;
  }
  [[nodiscard]] bool is_even() const { return equal_per_node || per_node != 0; }

  friend bool operator==(const Shape&, const Shape&) = default;
};

/// A job, its terms, and how it behaves.
struct Submit {
  int job = 0;
  Shape shape{};
  std::size_t queue = 0;
  int priority = 0;
  std::optional<int> limit{};
  /// From its submission to its `not_before`.
  int delay = 0;
  OnFailure on_failure = OnFailure::requeue;
  bool preemptible = true;
  std::optional<int> min_run_time{};
  std::optional<int> grace{};
  std::optional<int> checkpoint_interval{};
  bool best_effort = false;
  bool lends = true;

  int runs_for = 1;
  /// How soon it obeys a reclaim, if it does.
  std::optional<int> leaves_after{};
  /// How many of its first runs fail half way.
  int failures = 0;
  /// How many members its first run loses, a third of the way.
  int lost_members = 0;
  /// Whether their nodes are then cordoned for a while, so that they cannot be replaced there.
  bool loses_nodes = false;
  /// How late its first run reports that it has started.
  int starts_after = 0;
  /// An earlier job that it is to run after.
  std::optional<int> after{};
  bool may_preempt = true;
  bool is_held = false;
  /// How many of its first starts the host takes back.
  int taken_back = 0;

  friend bool operator==(const Submit&, const Submit&) = default;
};

struct JobChange {
  enum class Kind : std::uint8_t { cancel, member_failed, member_finished, report_use };

  Kind kind = Kind::cancel;
  int job = 0;
  std::size_t member = 0;
  /// For `report_use`: how many halves of what it holds each member uses.
  int halves = 0;

  friend bool operator==(const JobChange&, const JobChange&) = default;
};

/// The host changes a job. `value` is a priority, a limit, a queue, a number of extras or a node.
struct JobEdit {
  enum class Kind : std::uint8_t { priority, limit, queue, extras, hold, release, adopt };
  Kind kind = Kind::priority;
  int job = 0;
  int value = 0;

  friend bool operator==(const JobEdit&, const JobEdit&) = default;
};

/// Someone else's work turns up on a node, whether or not there is room.
struct Intrusion {
  std::size_t node = 0;
  Need need{1};
  /// Whether the host knows which GPUs it has: the first ones.
  bool names_devices = false;
  int lasts = 1;

  friend bool operator==(const Intrusion&, const Intrusion&) = default;
};

/// It is removed if nothing uses it.
struct RemoveQueue {
  std::size_t queue = 1;

  friend bool operator==(const RemoveQueue&, const RemoveQueue&) = default;
};

struct AddNode {
  std::size_t node = 0;
  std::size_t gpus = 4;
  int model = 0;
  int rack = 0;
  int pool = 0;
  /// Whether it also has two MIG instances, after its GPUs. They are too small for any job.
  bool has_instances = false;
  bool is_tainted = false;

  friend bool operator==(const AddNode&, const AddNode&) = default;
};

struct NodeChange {
  enum class Kind : std::uint8_t {
    cordon,
    uncordon,
    lose,
    fail_device,
    cordon_device,
    restore_device,
    add_gpu
  };

  Kind kind = Kind::cordon;
  std::size_t node = 0;
  std::size_t device = 0;

  friend bool operator==(const NodeChange&, const NodeChange&) = default;
};

struct SetQueue {
  std::size_t queue = 0;
  int weight = 1;
  /// Zero for none.
  int guarantee = 0;
  std::optional<int> limit{};
  bool borrows = true;
  bool lends = true;
  /// Further limits: on its running jobs, and on its GPUs of model 0.
  std::optional<int> max_jobs{};
  std::optional<int> model_limit{};

  friend bool operator==(const SetQueue&, const SetQueue&) = default;
};

/// A reservation for a queue or, with none, maintenance.
struct AddWindow {
  int window = 0;
  std::optional<std::size_t> queue{};
  /// If empty, the scheduler chooses one node for the reservation.
  NodeSet nodes = 0;
  int starts_in = 0;
  std::optional<int> lasts{};
  bool evicts = true;
  bool lends = false;

  friend bool operator==(const AddWindow&, const AddWindow&) = default;
};

struct CancelWindow {
  int window = 0;

  friend bool operator==(const CancelWindow&, const CancelWindow&) = default;
};

struct FrameworkChange {
  enum class Kind : std::uint8_t { add, remove, suppress, revive, declare, retract };

  Kind kind = Kind::add;
  std::size_t queue = first_framework_queue;
  /// What it declares. It is added without a wish for devices if this is zero.
  int gpus = 0;
  int priority = 0;

  friend bool operator==(const FrameworkChange&, const FrameworkChange&) = default;
};

/// The scheduler is replaced by its restored snapshot.
struct Restart {
  friend bool operator==(const Restart&, const Restart&) = default;
};

struct Event {
  int at = 0;
  std::variant<Submit, JobChange, AddNode, NodeChange, SetQueue, AddWindow, CancelWindow,
               FrameworkChange, Restart, JobEdit, Intrusion, RemoveQueue>
      what{};

  friend bool operator==(const Event&, const Event&) = default;
};

struct Settings {
  enum class Order : std::uint8_t { fifo, priority, shortest, balanced, fair, fair_with_history };
  enum class Passing : std::uint8_t { easy, conservative, none, greedy, shallow, trial };
  enum class Slack : std::uint8_t { off, fixed, measured };
  enum class Defragmentation : std::uint8_t { off, periodic, demand };

  Duration beat = std::chrono::seconds{1};
  Order order = Order::fifo;
  Passing backfill = Passing::easy;
  std::string_view policy = "best-fit";
  bool for_priority = false;
  bool for_guarantees = false;
  int min_run_time = 0;
  int max_stops = 10;
  int grace = 10;
  bool enforce_limits = false;
  bool enforce_quota_changes = false;
  std::optional<int> start_timeout{};
  /// If unset, the scheduler's default.
  std::optional<int> repair_timeout{};
  Slack lending = Slack::off;
  Defragmentation defrag = Defragmentation::off;

  /// Whether the host's messages come late, and some of them twice.
  bool has_bad_mail = false;
  /// Whether the host calls `decide` again after each call that decided something.
  bool decides_twice = false;
  /// Varies the delays of messages, and the frameworks' answers.
  std::uint64_t salt = 0;
  bool for_fair_share = false;
  std::optional<int> ageing{};
  bool confirm_stops = false;
  /// Whether the storm has what the oracles of progress and eviction cannot follow: stops that take
  /// time, intrusions, or limits on jobs and models. It is then judged on safety, on how often a
  /// job is stopped, and on all having run in the end.
  bool is_opaque = false;

  [[nodiscard]] bool is_fair() const { return order >= Order::fair || for_fair_share; }

  friend bool operator==(const Settings&, const Settings&) = default;
};

struct Scenario {
  Settings settings{};
  /// In order of time.
  std::vector<Event> events{};

  friend bool operator==(const Scenario&, const Scenario&) = default;
};

/// From this seed on, the host also changes, holds, adopts and takes back jobs, and uses
/// dependencies, taints, ageing, fair-share preemption and all that makes a storm `is_opaque`.
inline constexpr std::uint64_t first_busy_host_seed = 1'000'000;
/// From this seed on, every storm `is_opaque`, and gangs also have segments, a rack for their
/// workers, or spread over racks.
inline constexpr std::uint64_t first_level_seed = 2'000'000;
/// From this seed on, backfill is on trial. Every other storm also has a busy host with segments.
inline constexpr std::uint64_t first_trial_seed = 3'000'000;

/// The seed switches each feature on or off, and then draws the events.
Scenario scenario_for(std::uint64_t seed);

}  // namespace accelsched::storm
