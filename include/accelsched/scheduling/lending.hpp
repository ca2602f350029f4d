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
#include <accelsched/resource/device.hpp>
#include <accelsched/scheduling/job.hpp>
#include <accelsched/scheduling/reservation.hpp>

namespace accelsched {

struct DeviceUse {
  /// A position on the node.
  std::size_t device = 0;
  Quantity share{};

  friend bool operator==(const DeviceUse&, const DeviceUse&) = default;
};

/// What one allocation's own work uses at some moment. What is not listed was not measured.
struct UseSample {
  std::vector<Resource> resources{};
  std::vector<DeviceUse> devices{};
};

/// Amounts are in the resource's own `Unit`.
struct UseReading {
  Time time{};
  std::int64_t used = 0;
};

/// One resource, or one device, of one allocation.
struct UseHistory {
  /// Its name, or the device's kind.
  std::string_view resource{};
  std::int64_t held = 0;
  Time since{};
  /// Oldest first. Those within `Lending::history` of the newest; none before the first sample.
  std::span<const UseReading> readings{};
};

/// Says how much of it is slack. Asked when the allocation starts, and after each of its samples.
using Estimator = std::function<std::int64_t(const UseHistory&)>;

/// Takes the same part of every allocation as slack, with no need of samples.
struct FixedEstimator {
  Quantity slack_fraction = 0.25;

  std::int64_t operator()(const UseHistory& use) const {
    return detail::scale(use.held, std::min<Quantity>(slack_fraction, 1).units(),
                         Quantity::units_per_whole);
  }
};

/// Takes as slack what lies above the recent peak and a margin.
struct MeasuringEstimator {
  /// A part of what is held.
  Quantity margin = 0.1;
  /// How long after its start an allocation lends nothing, since work is quiet while it loads.
  Duration warm_up = std::chrono::minutes{2};

  std::int64_t operator()(const UseHistory& use) const {
    if (use.readings.empty() || use.readings.back().time - use.since < warm_up) return 0;
    std::int64_t peak = 0;
    for (const UseReading& reading : use.readings) peak = std::max(peak, reading.used);
    return use.held - peak - FixedEstimator{margin}(use);
  }
};

/// An owner needs back some of what it has lent.
struct LoanShortage {
  struct Borrower {
    JobId job{};
    /// What its going gives back of each shortage.
    std::vector<std::int64_t> frees{};
    /// The running time that it would lose.
    Duration unsaved{};
  };

  /// One for each resource or device of which there is too little.
  std::vector<std::int64_t> shortages{};
  /// Those that lose the least first.
  std::vector<Borrower> borrowers{};
};

/// Returns the positions of the borrowers to revoke.
using QosController = std::function<std::vector<std::size_t>(const LoanShortage&)>;

/// The fewest that end every shortage, and among those the earliest listed.
class FewestBorrowers {
 public:
  std::vector<std::size_t> operator()(const LoanShortage& shortage) const {
    std::vector<std::size_t> best = greedy(shortage);
    std::size_t steps = 100'000;  // beyond that, the greedy answer stands
    for (std::size_t count = 1; count <= best.size(); ++count) {
      std::vector<std::size_t> chosen;
      if (extend(shortage, shortage.shortages, count, chosen, steps)) return chosen;
    }
    return best;
  }

 private:
  using Amounts = std::vector<std::int64_t>;

  static Amounts less(Amounts missing, const LoanShortage::Borrower& borrower) {
    for (std::size_t at = 0; at < missing.size(); ++at)
      missing[at] -= std::min(missing[at], borrower.frees[at]);
    return missing;
  }

  static bool extend(const LoanShortage& shortage, const Amounts& missing, std::size_t count,
                     std::vector<std::size_t>& chosen, std::size_t& steps) {
    if (chosen.size() == count) return missing == Amounts(missing.size());
    for (auto at = chosen.empty() ? 0 : chosen.back() + 1;
         at < shortage.borrowers.size() && steps > 0; ++at) {
      --steps;
      chosen.push_back(at);
      if (extend(shortage, less(missing, shortage.borrowers[at]), count, chosen, steps))
        return true;
      chosen.pop_back();
    }
    return false;
  }

  /// Each time, the one that does most for the first shortage left.
  static std::vector<std::size_t> greedy(const LoanShortage& shortage) {
    std::vector<std::size_t> chosen;
    std::vector<LoanShortage::Borrower> left = shortage.borrowers;
    Amounts missing = shortage.shortages;
    while (true) {
      const auto best = std::min_element(
          left.begin(), left.end(),
          [&](const auto& a, const auto& b) { return less(missing, a) < less(missing, b); });
      if (best == left.end() || less(missing, *best) == missing) return chosen;
      missing = less(missing, *best);
      best->frees.assign(missing.size(), 0);
      chosen.push_back(static_cast<std::size_t>(best - left.begin()));
    }
  }
};

struct Lending {
  Estimator estimator = MeasuringEstimator{};
  QosController controller = FewestBorrowers{};
  /// Resources and kinds of device. Running short of memory kills a process rather than slowing it,
  /// so it is lent only if it is listed here.
  std::vector<std::string> resources{std::string(cpus_name), std::string(gpu_kind)};
  Duration history = std::chrono::minutes{10};
};

/// Some of what a revocable member has, and where it comes from: an owner's allocation, a
/// reservation, or with neither, capacity that no firm work is using.
struct Loan {
  AllocationId borrower{};
  std::optional<AllocationId> lender{};
  std::optional<ReservationId> reservation{};
  Placement part{};
};

/// A node's slack, which is extra on top of its capacity.
struct Slack {
  Placement lent{};
  Placement unlent{};
};

}  // namespace accelsched
