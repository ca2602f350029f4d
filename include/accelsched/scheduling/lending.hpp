#pragma once

// Lending what is allocated but unused: the estimators, the controller, and what a user can see.

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <accelsched/cluster/placement.hpp>
#include <accelsched/detail/config.hpp>
#include <accelsched/resource/device.hpp>
#include <accelsched/scheduling/job.hpp>
#include <accelsched/scheduling/reservation.hpp>

namespace accelsched {

/// How busy one device is with a member's own work.
struct DeviceUse {
  /// A position on the node.
  std::size_t device = 0;
  /// From 0 to 1 of the whole device.
  Quantity share{};

  friend bool operator==(const DeviceUse&, const DeviceUse&) = default;
};

/// What one member's own work uses at some moment. What is not listed was not measured.
struct UseSample {
  /// CPUs, memory and named resources.
  std::vector<Resource> resources{};
  /// The member's devices.
  std::vector<DeviceUse> devices{};
};

/// One sample of one resource or device.
struct UseReading {
  /// When it was reported.
  Time time{};
  /// In the resource's own `Unit`, and at most what is held.
  std::int64_t used = 0;
};

/// What an estimator is told of one resource, or one device, of one allocation.
struct UseHistory {
  /// Its name, or the device's kind.
  std::string_view resource{};
  /// How much is allocated, in the resource's own `Unit`.
  std::int64_t held = 0;
  /// When the allocation began.
  Time since{};
  /// Oldest first. Those within `Lending::history` of the newest; none before the first sample.
  std::span<const UseReading> readings{};
};

/// Says how much of what is held is slack, and so may be lent. It is asked when the allocation
/// starts, and after each of its samples.
using Estimator = std::function<std::int64_t(const UseHistory&)>;

/// Takes the same part of every allocation as slack, with no need of samples.
struct FixedEstimator {
  /// From 0 to 1.
  Quantity slack_fraction = 0.25;

  /// That part of what is held.
  std::int64_t operator()(const UseHistory& use) const {
    return detail::scale(use.held, std::min<Quantity>(slack_fraction, 1).units(),
                         Quantity::units_per_whole);
  }
};

/// Takes as slack what lies above the recent peak and a margin.
struct MeasuringEstimator {
  /// The part of what is held that is kept above the peak.
  Quantity margin = 0.1;
  /// How long after its start an allocation lends nothing, since work is quiet while it loads.
  Duration warm_up = std::chrono::minutes{2};

  /// What is held, less the peak and the margin; nothing without samples or during the warm-up.
  std::int64_t operator()(const UseHistory& use) const {
    if (use.readings.empty() || use.readings.back().time - use.since < warm_up) return 0;
    std::int64_t peak = 0;
    for (const UseReading& reading : use.readings) peak = std::max(peak, reading.used);
    return use.held - peak - FixedEstimator{margin}(use);
  }
};

/// An owner needs back some of what it has lent.
struct LoanShortage {
  /// A revocable run that has some of what is needed back.
  struct Borrower {
    /// The borrowing job.
    JobId job{};
    /// How much revoking it gives back, for each entry of `shortages`.
    std::vector<std::int64_t> frees{};
    /// The running time that it would lose.
    Duration unsaved{};
  };

  /// How much is missing of each resource or device of which there is too little.
  std::vector<std::int64_t> shortages{};
  /// The candidates for revoking, those that lose the least first.
  std::vector<Borrower> borrowers{};
};

/// Returns the positions of the borrowers to revoke.
using QosController = std::function<std::vector<std::size_t>(const LoanShortage&)>;

/// The default controller: it revokes the fewest borrowers that end every shortage.
class FewestBorrowers {
 public:
  /// Among equally few, it chooses the earliest listed.
  std::vector<std::size_t> operator()(const LoanShortage& shortage) const;

 private:
  using Amounts = std::vector<std::int64_t>;

  static Amounts less(Amounts missing, const LoanShortage::Borrower& borrower);

  static bool extend(const LoanShortage& shortage, const Amounts& missing, std::size_t count,
                     std::vector<std::size_t>& chosen, std::size_t& steps);

  /// Each time, the one that does most for the first shortage left.
  static std::vector<std::size_t> greedy(const LoanShortage& shortage);
};

/// Turns on the lending of what is allocated but unused.
struct Lending {
  /// Says how much of each allocation may be lent.
  Estimator estimator = MeasuringEstimator{};
  /// Chooses the borrowers to revoke when an owner's use returns.
  QosController controller = FewestBorrowers{};
  /// Resources and kinds of device. Running short of memory kills a process rather than slowing it,
  /// so it is lent only if it is listed here.
  std::vector<std::string> resources{std::string(cpus_name), std::string(gpu_kind)};
  /// How far back the samples go that the estimator sees.
  Duration history = std::chrono::minutes{10};
};

/// Some of what a revocable member has, and where it comes from: an owner's allocation, a
/// reservation, or with neither, capacity that no firm work is using.
struct Loan {
  /// The revocable member.
  AllocationId borrower{};
  /// The firm member whose slack it is.
  std::optional<AllocationId> lender{};
  /// The reservation whose idle node it is.
  std::optional<ReservationId> reservation{};
  /// The amounts, and their node.
  Placement part{};
};

/// A node's slack, which is extra on top of its capacity.
struct Slack {
  /// What borrowers have now.
  Placement lent{};
  /// What could still be lent.
  Placement unlent{};
};

}  // namespace accelsched

#ifndef ACCELSCHED_COMPILED
#include <accelsched/scheduling/lending.ipp>
#endif
