#pragma once

#include <optional>
#include <string>

#include <accelsched/scheduling/job.hpp>

namespace accelsched {

using FrameworkId = Handle<struct FrameworkTag>;
using OfferId = Handle<struct OfferTag>;

/// A scheduler of the second level, which is offered room and picks tasks for it.
struct FrameworkSpec {
  /// Its own queue, which gives its share and quota. It is made if there is none.
  std::string queue{};
  /// It gets no offer in which this would not fit.
  Request min_offer{};
  /// If not, it is offered no device, nor what the idle devices need: see `OfferOptions`.
  bool wants_devices = true;
  bool accepts_revocable = false;
};

/// Room on one node, kept for one framework until it answers.
struct Offer {
  OfferId id{};
  FrameworkId framework{};
  NodeId node{};
  Placement firm{};
  Placement revocable{};
  /// When it is rescinded if there has been no answer.
  std::optional<Time> expires{};
  /// If set, the node closes then, and a task's limit must have it gone.
  std::optional<Time> closes{};

  friend bool operator==(const Offer&, const Offer&) = default;
};

/// A task to launch on an offer. It may name a resource in either part, but not in both.
struct OfferedTask {
  Request firm{};
  Request revocable{};
  /// Its queue is the framework's, and it is never requeued.
  JobTerms terms{};
};

inline constexpr Duration default_refuse_for = std::chrono::seconds{5};

struct OfferOptions {
  std::optional<Duration> timeout = std::chrono::minutes{1};
  /// What is kept, for each idle device, from frameworks that want none. By default, the device's
  /// equal part of its node.
  std::optional<ResourceVector> kept_per_idle_device{};
};

}  // namespace accelsched
