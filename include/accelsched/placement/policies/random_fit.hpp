#pragma once

#include <cstdint>

#include <accelsched/detail/archive.hpp>
#include <accelsched/detail/hash.hpp>
#include <accelsched/placement/policy.hpp>

namespace accelsched {

/// Any node that fits, each as likely as the next, and any devices. The same seed and the same
/// calls give the same decisions. A call with `learn` off repeats the last draw.
class RandomFit {
 public:
  explicit RandomFit(std::uint64_t seed = 0) : draw_(detail::scramble(seed)) {}

  static bool indexable() { return false; }

  void observe(const Request& /*request*/, const Census& /*census*/) {
    draw_ = detail::scramble(draw_ + 1);
  }

  /// From 0 to a billion.
  [[nodiscard]] Score score(const Candidate& candidate) const {
    return static_cast<Score>(roll(candidate.node_id().slot) % Quantity::units_per_whole);
  }

  [[nodiscard]] DeviceSet pick_devices(const DeviceChoice& choice) const {
    DeviceSet picked;
    while (picked.size() < choice.request.count) {
      const DeviceSet rest = choice.eligible - picked;
      const std::size_t skipped = roll(~rest.bits()) % rest.size();
      picked |= (rest - rest.first(skipped)).first(1);
    }
    return picked;
  }

  template <class = detail::Deferred>
  [[nodiscard]] std::string save() const {
    return detail::save_learned(title, draw_);
  }
  template <class = detail::Deferred>
  void restore(std::string_view state) {
    detail::restore_learned(title, state, draw_);
  }

 private:
  static constexpr std::string_view title = "random fit 1";

  [[nodiscard]] std::uint64_t roll(std::uint64_t salt) const {
    return detail::Hasher{}.add(draw_).add(salt).value();
  }

  std::uint64_t draw_;
};

}  // namespace accelsched
