#pragma once

#include <algorithm>
#include <optional>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include <accelsched/cluster/cluster.hpp>
#include <accelsched/placement/detail/label_index.hpp>
#include <accelsched/placement/detail/node_registry.hpp>
#include <accelsched/scheduling/detail/shell.hpp>
#include <accelsched/scheduling/detail/timeline/booking.hpp>
#include <accelsched/scheduling/detail/timeline/start_list.hpp>

namespace accelsched::detail {

class Job;

/// An allocation on a node, and when it is expected to end.
struct RunningAllocation {
  AllocationId id{};
  Job* job = nullptr;
  /// By the job's limit or a reclaim's deadline; `unknown_end` if it has neither.
  Time end = unknown_end;
  /// Whether it must leave within its grace period, or a `Supposition` supposes so.
  bool is_leaving = false;
};

/// The part of a booking, or of a node reservation, that lies on one node.
struct Commitment {
  Time start;
  Time end;
  /// Either these two are set, or `reservation` is.
  const Booking* booking = nullptr;
  const Load* load = nullptr;
  const NodeReservation* reservation = nullptr;
  /// Whether a `Supposition` supposes that the booking has been given up.
  bool is_yielded = false;
  /// Whether the booking is one of the `BackfillPlanner`'s.
  bool is_for_backfill = false;

  [[nodiscard]] auto sort_key() const {
    return std::tuple{start, end, booking != nullptr ? std::optional{booking->job} : std::nullopt,
                      reservation != nullptr ? std::string_view{reservation->name} : ""};
  }
};

/// Owns the cluster, and knows when each allocation should end and what room is kept. Bookings and
/// node reservations belong to the parts that decide them, and must not move while they are on it.
///
/// Every change of room goes through it, and raises the epochs by which cached answers about room
/// expire.
class Timeline {
 public:
  explicit Timeline(const Clock& clock) : clock_(clock) {}

  [[nodiscard]] const Cluster& cluster() const { return cluster_; }
  [[nodiscard]] Time now() const { return clock_.now(); }

  // Epochs and change logs

  /// Rises whenever a job that has failed to fit might now fit.
  [[nodiscard]] std::uint64_t capacity_epoch() const { return capacity_epoch_; }
  /// Rises whenever a booking might be able to move earlier, other than by `early_releases`.
  [[nodiscard]] std::uint64_t plan_epoch() const { return plan_epoch_; }
  /// Rises whenever a node changes, or a permanent node reservation comes or goes.
  [[nodiscard]] std::uint64_t layout_epoch() const { return layout_epoch_; }

  /// The slots whose node has come, gone or changed.
  [[nodiscard]] const ChangeLog& node_changes() const { return node_changes_; }
  /// The slots whose node, allocations or slack have changed.
  [[nodiscard]] const ChangeLog& use_changes() const { return use_changes_; }
  /// The slots on which something has ended when the bookings did not expect it to.
  [[nodiscard]] const ChangeLog& early_releases() const { return early_releases_; }
  /// The slots whose commitments have changed.
  [[nodiscard]] const ChangeLog& commitment_changes() const { return commitment_changes_; }

  /// Nodes with equal hardware share one object. The slot must not be empty.
  [[nodiscard]] const Hardware& hardware_at(std::size_t slot) const {
    return *rows_[slot].hardware;
  }

  // Nodes by label, as in `LabelIndex`

  [[nodiscard]] NodeMask nodes_matching(const LabelSelector& selector) const {
    return labels_.mask_for(selector, labelled_nodes());
  }
  [[nodiscard]] std::size_t most_matching(const LabelSelector& selector) const {
    return labels_.most_matching(selector, labelled_nodes());
  }

  // Nodes, as in `Cluster`

  NodeId add_node(NodeSpec spec) {
    const NodeId id = cluster_.add_node(std::move(spec));
    node_changed(id.slot);
    return id;
  }
  std::optional<Refusal> resize_node(NodeId id, NodeSpec spec) {
    std::optional<Refusal> refusal = cluster_.resize_node(id, std::move(spec));
    if (!refusal) node_changed(id.slot);
    return refusal;
  }
  void set_cordoned(NodeId id, bool cordoned) {
    cordoned ? cluster_.cordon(id) : cluster_.uncordon(id);
    node_changed(id.slot);
  }
  /// Its allocations must have been released.
  void remove_node(NodeId id) {
    cluster_.lose_node(id);
    node_changed(id.slot);
  }
  /// Returns the allocations that used the device. Each must still be `release`d.
  std::vector<Allocation> fail_device(NodeId id, std::size_t device) {
    std::vector<Allocation> lost = cluster_.fail_device(id, device);
    node_changed(id.slot);
    return lost;
  }
  void cordon_device(NodeId id, std::size_t device) {
    cluster_.cordon_device(id, device);
    node_changed(id.slot);
  }
  void restore_device(NodeId id, std::size_t device) {
    cluster_.restore_device(id, device);
    node_changed(id.slot);
  }

  // Allocations

  /// Oldest first.
  [[nodiscard]] const std::vector<RunningAllocation>& running_on(std::size_t slot) const {
    return rows_[slot].running;
  }
  [[nodiscard]] const RunningAllocation& running(std::size_t slot, AllocationId id) const {
    return *std::ranges::find(rows_[slot].running, id, &RunningAllocation::id);
  }

  [[nodiscard]] bool is_any_leaving(std::size_t slot) const {
    return std::ranges::any_of(rows_[slot].running, &RunningAllocation::is_leaving);
  }

  /// The placement must fit.
  AllocationId allocate(const Placement& placement, AllocationTerms terms, Job& job, Time end) {
    // A gang's members were placed together, which `commit` would refuse as stale.
    const AllocationId id = *cluster_.adopt(placement, terms);
    rows_[placement.node.slot].running.push_back({id, &job, end});
    use_changes_.touch(placement.node.slot);
    return id;
  }

  void release(std::size_t slot, AllocationId id) {
    const bool is_on_time = running(slot, id).end == now();
    std::erase_if(rows_[slot].running,
                  [id](const RunningAllocation& each) { return each.id == id; });
    cluster_.release(id);
    use_changes_.touch(slot);
    ++capacity_epoch_;
    if (!is_on_time) early_releases_.touch(slot);
  }

  /// Leaves an allocation with `kept`, which must be part of what it has.
  void trim(AllocationId id, const Placement& kept) {
    static_cast<void>(cluster_.amend(id, kept));  // less than before always fits
    use_changes_.touch(kept.node.slot);
    room_came_free();
  }

  /// Gives an allocation more of its node, which must have that free.
  void enlarge(AllocationId id, const Placement& enlarged) {
    if (const auto refusal = cluster_.amend(id, enlarged)) throw Error(to_string(*refusal));
    use_changes_.touch(enlarged.node.slot);
  }

  void set_end(std::size_t slot, AllocationId id, Time end, bool is_leaving) {
    RunningAllocation& found = *std::ranges::find(rows_[slot].running, id, &RunningAllocation::id);
    found.end = end;
    found.is_leaving = is_leaving;
    use_changes_.touch(slot);
  }

  /// What the node's allocations can lend has changed.
  void slack_changed(std::size_t slot) {
    use_changes_.touch(slot);
    ++capacity_epoch_;
  }

  /// Has every reader of `use_changes` look at the node again.
  void revisit(std::size_t slot) { use_changes_.touch(slot); }

  // Bookings

  void book(const Booking& booking, bool is_for_backfill = false) {
    booking_starts_.insert(booking);
    for (const auto& [slot, load] : booking.loads)
      add(slot, {booking.start, booking.end, &booking, &load, nullptr, false, is_for_backfill});
  }

  /// Takes a booking off while its job is tried or planned again. The other bookings stay valid.
  void lift(const Booking& booking) {
    unbook(booking);
    ++capacity_epoch_;
  }

  /// Gives a booking up for good, so that the other bookings may move into its room.
  void cancel(const Booking& booking) {
    lift(booking);
    ++plan_epoch_;
  }

  /// As `cancel`, for a booking that has been lifted.
  void cancel_lifted() { ++plan_epoch_; }

  /// Expires the remembered failures to fit, and has the bookings planned again. The other mutators
  /// do this by themselves, except `set_end`, which suppositions use too.
  void room_came_free() {
    ++capacity_epoch_;
    ++plan_epoch_;
  }

  /// Expires every answer about an idle cluster too.
  void layout_changed() {
    ++layout_epoch_;
    room_came_free();
  }

  // Node reservations

  using NodeReservations = std::vector<const NodeReservation*>;

  /// Those of the queue itself, and not of the queues above it.
  [[nodiscard]] const NodeReservations& reservations_of(const Queue& holder) const {
    return held_[holder];
  }

  /// Those that have no end, in order of their starts.
  [[nodiscard]] const NodeReservations& permanent_reservations() const { return permanent_; }

  void reserve(const NodeReservation& reservation) {
    if (reservation.is_permanent) {
      permanent_.insert(
          std::ranges::upper_bound(permanent_, reservation.start, {}, &NodeReservation::start),
          &reservation);
    }
    reservation_starts_.insert(reservation);
    for (const std::size_t slot : reservation.slots)
      add(slot, {reservation.start, reservation.end, nullptr, nullptr, &reservation});
    if (reservation.holder != nullptr) held_[*reservation.holder].push_back(&reservation);
    if (reservation.is_permanent) ++layout_epoch_;
  }

  void cancel(const NodeReservation& reservation) {
    if (reservation.is_permanent) std::erase(permanent_, &reservation);
    reservation_starts_.erase(reservation);
    for (const std::size_t slot : reservation.slots) remove(slot, nullptr, &reservation);
    if (reservation.holder != nullptr) std::erase(held_[*reservation.holder], &reservation);
    // The bookings have counted on one that ends on time.
    reservation.end == now() ? static_cast<void>(++capacity_epoch_) : room_came_free();
    if (reservation.is_permanent) ++layout_epoch_;
  }

  /// Takes a node that is about to be removed out of a reservation.
  void exclude(NodeReservation& reservation, std::size_t slot) {
    remove(slot, nullptr, &reservation);
    reservation.slots.erase(slot);
    if (reservation.slots.empty()) reservation_starts_.erase(reservation);
  }

  /// The nearest queue, from this one up, that holds a reservation; null if none does. Queues with
  /// the same viewer see the same nodes, and so can share an index and cached answers.
  [[nodiscard]] const Queue* viewer_for(const Queue* queue) const {
    while (queue != nullptr && held_[*queue].empty()) queue = queue->parent;
    return queue;
  }

  // Commitments. availability.hpp works out from these what is free, and when.

  /// Sorted by `sort_key`, so that nothing depends on the order in which they were made.
  [[nodiscard]] const std::vector<Commitment>& commitments_on(std::size_t slot) const {
    return rows_[slot].commitments;
  }

  [[nodiscard]] const StartList<Booking>& booking_starts() const { return booking_starts_; }
  [[nodiscard]] const StartList<NodeReservation>& reservation_starts() const {
    return reservation_starts_;
  }

  /// The start of the last commitment that starts before `until`. All jobs that start now and end
  /// between the two meet the same commitments.
  [[nodiscard]] Time last_start_before(Time until) const {
    return std::max(booking_starts_.last_before(until), reservation_starts_.last_before(until));
  }

 private:
  template <class>
  friend struct Stored;
  friend class Supposition;

  struct Row {
    std::vector<RunningAllocation> running;
    std::vector<Commitment> commitments;
    const Hardware* hardware = nullptr;  // in `registry_`
  };

  [[nodiscard]] LabelIndex::Nodes labelled_nodes() const {
    return {node_changes_, [this](std::size_t slot) { return cluster_.node_at(slot); }};
  }

  void node_changed(std::size_t slot) {
    if (slot >= rows_.size()) rows_.resize(slot + 1);
    if (const Node* node = cluster_.node_at(slot)) {
      registry_.record(slot, *node,
                       [&](const Hardware& shared) { rows_[slot].hardware = &shared; });
    } else {
      registry_.erase(slot);
    }
    commitment_changes_.reserve(slot + 1);
    early_releases_.reserve(slot + 1);
    node_changes_.touch(slot);
    use_changes_.touch(slot);
    layout_changed();
  }

  /// Needs no memory.
  void set_yielded(const Booking& booking, bool is_yielded) {
    for (const auto& entry : booking.loads) {
      std::ranges::find(rows_[entry.first].commitments, &booking, &Commitment::booking)
          ->is_yielded = is_yielded;
      commitment_changes_.touch(entry.first);
    }
  }

  /// Raises no epoch, and needs no memory.
  void unbook(const Booking& booking) {
    booking_starts_.erase(booking);
    for (const auto& entry : booking.loads) remove(entry.first, &booking, nullptr);
  }

  void add(std::size_t slot, const Commitment& commitment) {
    std::vector<Commitment>& all = rows_[slot].commitments;
    if (all.empty()) {
      all.push_back(commitment);
    } else {
      all.insert(std::ranges::lower_bound(all, commitment.sort_key(), {}, &Commitment::sort_key),
                 commitment);
    }
    commitment_changes_.touch(slot);
  }

  void remove(std::size_t slot, const Booking* booking, const NodeReservation* reservation) {
    std::erase_if(rows_[slot].commitments, [&](const Commitment& each) {
      return each.booking == booking && each.reservation == reservation;
    });
    commitment_changes_.touch(slot);
  }

  const Clock& clock_;
  Cluster cluster_;
  std::vector<Row> rows_;  // by slot
  NodeReservations permanent_;
  PerQueue<NodeReservations> held_;
  StartList<Booking> booking_starts_;
  StartList<NodeReservation> reservation_starts_;
  NodeRegistry registry_;
  mutable LabelIndex labels_;
  ChangeLog node_changes_;
  ChangeLog use_changes_;
  ChangeLog commitment_changes_;
  ChangeLog early_releases_;
  std::uint64_t capacity_epoch_ = 1;
  std::uint64_t plan_epoch_ = 1;
  std::uint64_t layout_epoch_ = 1;
};

}  // namespace accelsched::detail
