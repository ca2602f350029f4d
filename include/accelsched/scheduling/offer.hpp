#pragma once

#include <optional>
#include <string>

#include <accelsched/scheduling/job.hpp>

namespace accelsched {

/// Names a framework until it is removed.
using FrameworkId = Handle<struct FrameworkTag>;
/// Names an offer until it is answered or rescinded.
using OfferId = Handle<struct OfferTag>;

/// A scheduler of the second level, which is offered room and picks tasks for it.
struct FrameworkSpec {
  /// Its own queue, which gives its share and quota. It is made if there is none.
  std::string queue{};
  /// It gets no offer in which this would not fit.
  Request min_offer{};
  /// If false, it is offered no device, nor the CPUs and memory that the idle devices will need:
  /// see `OfferOptions`.
  bool wants_devices = true;
  /// Whether its offers also have revocable resources.
  bool accepts_revocable = false;
};

/// Room on one node, kept for one framework until it answers.
struct Offer {
  /// The id to pass to `accept` or `decline`.
  OfferId id{};
  /// The framework that it is made to.
  FrameworkId framework{};
  /// The node that the room is on.
  NodeId node{};
  /// What is free, and will not be taken back for an owner.
  Placement firm{};
  /// What can be borrowed, and may be taken back.
  Placement revocable{};
  /// When it is rescinded if there has been no answer.
  std::optional<Time> expires{};
  /// If set, the node closes then, and a task's limit must have it gone.
  std::optional<Time> closes{};

  friend bool operator==(const Offer&, const Offer&) = default;
};

/// A task to launch on an offer. It may name a resource in either part, but not in both.
struct OfferedTask {
  /// What it takes from the offer's firm part.
  Request firm{};
  /// What it takes from the revocable part. A task that takes any is revocable as a whole.
  Request revocable{};
  /// Its queue is the framework's, and it is never requeued.
  JobTerms terms{};
};

/// How long a declined offer is kept from its framework, unless the call says otherwise.
inline constexpr Duration default_refuse_for = std::chrono::seconds{5};

/// Settings for two-level scheduling.
struct OfferOptions {
  /// How long an offer stays open without an answer; if unset, for ever.
  std::optional<Duration> timeout = std::chrono::minutes{1};
  /// What is kept, for each idle device, from frameworks that want none. By default, the device's
  /// equal part of its node.
  std::optional<ResourceVector> kept_per_idle_device{};
};

}  // namespace accelsched
