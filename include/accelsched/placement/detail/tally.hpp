#pragma once

#include <string>
#include <vector>

#include <accelsched/detail/config.hpp>
#include <accelsched/placement/detail/fit.hpp>

namespace accelsched::detail {

/// What a device rule asked for, in words.
std::string requirement_text(Rule rule, const DeviceRequest& request);

/// Counts nodes by the reason why one shape does not fit them. A count can be taken back when its
/// nodes change.
class Tally {
 public:
  /// What `take_back` needs to undo one `add`.
  struct Receipt {
    std::int64_t available = 0;
    std::uint32_t cause = 0;
    std::uint32_t nodes = 0;
  };

  Receipt add(const Miss& miss, std::size_t nodes);

  void take_back(const Receipt& receipt);

  /// Whether the nodes passed the fit test, so that a new epoch may see them differently.
  [[nodiscard]] bool depends_on_policy(const Receipt& receipt) const {
    return receipt.nodes == 0 || causes_[receipt.cause].shortfall.rule == Rule::filter;
  }

  void clear();

  /// Appends the shortfalls, nearest miss first.
  void report(Refusal& refusal, const Shape& shape, std::size_t wish) const;

 private:
  /// How many nodes have just this amount available.
  struct Level {
    std::int64_t available;
    std::uint32_t nodes;
  };

  struct Cause {
    Shortfall shortfall;
    std::vector<Level> levels{};  // rising, and without zero
  };

  static std::vector<Level>::iterator level_of(Cause& cause, std::int64_t available);

  std::uint32_t cause_of(const Miss& miss);

  std::vector<Cause> causes_;
};

}  // namespace accelsched::detail

#ifndef ACCELSCHED_COMPILED
#include <accelsched/placement/detail/tally.ipp>
#endif
