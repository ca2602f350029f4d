#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include <accelsched/placement/policies/detail/outlook.hpp>
#include <accelsched/placement/policy.hpp>

namespace accelsched {

/// Lengths are in requests. Zero chooses one that suits the size of the cluster.
struct LookaheadOptions {
  /// Requests to count as already seen; they fade like any other. Read only during construction.
  std::span<const Request> prior{};
  /// After this many, a request counts half. By default 4 for each node, and at least 1,000.
  std::size_t half_life = 0;
  /// The longest that prices stay fixed. By default 1 for each node, and at least 128.
  std::size_t epoch_length = 0;
};

/// The default policy. It learns the mix of requests, values what is free on a node by the work
/// that it can still take, and places each request where the least value is lost. The score is
/// that change, in billionths of a device. See docs/lookahead.md.
class Lookahead {
 public:
  Lookahead() = default;

  template <class = detail::Deferred>
  explicit Lookahead(const LookaheadOptions& options)
      : half_life_(options.half_life), epoch_length_(options.epoch_length) {
    for (const Request& request : options.prior) mix_.add(request);
    outlook_ = detail::Outlook{mix_};
  }

  template <class = detail::Deferred>
  Score score(const Candidate& candidate) {
    return outlook_.gain_from(candidate);
  }

  template <class = detail::Deferred>
  void observe(const Request& request, const Census& census) {
    const std::size_t nodes = census.slot_count();
    const std::size_t half_life =
        half_life_ != 0 ? half_life_ : std::max<std::size_t>(4 * nodes, 1000);
    constexpr std::size_t fades = detail::RequestMix::fades_per_half_life;
    // What was restored may have been counted toward a far longer half-life.
    unfaded_ = std::min(unfaded_, half_life);
    for (unfaded_ += fades; unfaded_ >= half_life; unfaded_ -= half_life) mix_.fade();
    mix_.add(request);

    // Epochs double in length up to their limit, so the first requests are learned from at once.
    const std::size_t longest =
        epoch_length_ != 0 ? epoch_length_ : std::max<std::size_t>(nodes, 128);
    if (++seen_ - epoch_start_ < std::min<std::uint64_t>(epoch_start_, longest)) return;
    outlook_ = {mix_, census, outlook_, seen_ - epoch_start_};
    epoch_start_ = seen_;
  }

  [[nodiscard]] std::uint64_t epoch() const { return epoch_start_; }

  template <class = detail::Deferred>
  [[nodiscard]] std::string save() const {
    return detail::save_learned(title, mix_, outlook_, unfaded_, seen_, epoch_start_);
  }
  template <class = detail::Deferred>
  void restore(std::string_view state) {
    detail::restore_learned(title, state, mix_, outlook_, unfaded_, seen_, epoch_start_);
  }

 private:
  static constexpr std::string_view title = "lookahead 1";

  std::size_t half_life_ = 0;
  std::size_t epoch_length_ = 0;
  detail::RequestMix mix_;
  detail::Outlook outlook_;
  std::size_t unfaded_ = 0;
  std::uint64_t seen_ = 0;
  std::uint64_t epoch_start_ = 0;
};

}  // namespace accelsched
