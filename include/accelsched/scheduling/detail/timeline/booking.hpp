#pragma once

#include <optional>
#include <set>
#include <string>

#include <accelsched/cluster/cluster.hpp>
#include <accelsched/placement/node_mask.hpp>
#include <accelsched/scheduling/detail/quota/queue.hpp>
#include <accelsched/scheduling/detail/timeline/load.hpp>
#include <accelsched/scheduling/job.hpp>

namespace accelsched::detail {

/// Room that is kept for a span of time: for a waiting job or, with no job, for an offer.
struct Booking {
  JobId job{};
  Time start{};
  Time end{};
  Loads loads{};

  friend bool operator==(const Booking&, const Booking&) = default;
};

inline Load load_of_whole(const Cluster& cluster, NodeId node) {
  const Hardware& hardware = cluster.node(node).hardware();
  Load load;
  load.add(Placement{node, hardware.capacity(), {{hardware.healthy()}}});
  return load;
}

inline NodeMask nodes_of(const Booking& booking, const Cluster& cluster) {
  NodeMask nodes;
  for (const auto& entry : booking.loads) nodes.allow(cluster.id_at(entry.first));
  return nodes;
}

/// Whole nodes that are closed for a span of time: by a reservation to all but one queue, or by
/// maintenance or a drain to everyone.
struct NodeReservation {
  /// For explanations.
  std::string name{};
  Time start{};
  Time end{};
  /// The queue that may use the nodes, with those below it; null if none may.
  const Queue* holder = nullptr;
  /// Whether the nodes stay open to revocable runs.
  bool lends = false;
  /// Whether the host made it without an end, so that no job should wait for it to be over.
  bool is_permanent = false;
  std::set<std::size_t> slots{};
};

/// Who asks what is free on the timeline, and what they may count on.
struct Viewpoint {
  const Queue* queue = nullptr;
  /// Whether what has been asked back counts as gone already.
  bool after_reclaims = false;
  /// Whether the room is for a revocable run.
  bool borrows = false;
  bool sees_reservations = true;
  /// A job whose own bookings are not in the way.
  std::optional<JobId> self{};
  /// False for a run on trial, which may have the room of backfill bookings.
  bool sees_backfill_bookings = true;

  [[nodiscard]] bool is_shut_out_by(const NodeReservation& reservation) const {
    return sees_reservations && !(borrows && reservation.lends) &&
           (queue == nullptr || !queue->is_within(reservation.holder));
  }
};

}  // namespace accelsched::detail
