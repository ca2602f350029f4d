#pragma once

#include <algorithm>

#include <accelsched/detail/archive.hpp>
#include <accelsched/placement/policies/detail/node_valuation.hpp>
#include <accelsched/placement/policies/lookahead.hpp>

namespace accelsched {

struct Lookahead::State {
  static constexpr std::string_view title = "lookahead 1";

  std::size_t half_life = 0;
  std::size_t epoch_length = 0;
  detail::RequestMix mix;
  detail::NodeValuation valuation;
  /// Progress toward the next fade: each request adds `fades_per_half_life`, and each fade takes
  /// off a half-life.
  std::size_t unfaded = 0;
  std::uint64_t seen = 0;
};

ACCELSCHED_INLINE Lookahead::Lookahead() : state_(std::make_unique<State>()) {}

ACCELSCHED_INLINE Lookahead::Lookahead(const LookaheadOptions& options) : Lookahead() {
  state_->half_life = options.half_life;
  state_->epoch_length = options.epoch_length;
  for (const Request& request : options.prior) state_->mix.add(request);
  state_->valuation = detail::NodeValuation{state_->mix};
}

ACCELSCHED_INLINE Lookahead::Lookahead(const Lookahead& other)
    : state_(std::make_unique<State>(*other.state_)), epoch_start_(other.epoch_start_) {}

ACCELSCHED_INLINE Lookahead& Lookahead::operator=(const Lookahead& other) {
  if (this != &other) *this = Lookahead{other};
  return *this;
}

ACCELSCHED_INLINE Lookahead::Lookahead(Lookahead&& other) noexcept = default;
ACCELSCHED_INLINE Lookahead& Lookahead::operator=(Lookahead&& other) noexcept = default;
ACCELSCHED_INLINE Lookahead::~Lookahead() = default;

ACCELSCHED_INLINE Score Lookahead::score(const Candidate& candidate) {
  return state_->valuation.gain_from(candidate);
}

ACCELSCHED_INLINE void Lookahead::observe(const Request& request, const Census& census) {
  State& state = *state_;
  const std::size_t nodes = census.slot_count();
  const std::size_t half_life =
      state.half_life != 0 ? state.half_life : std::max<std::size_t>(4 * nodes, 1000);
  // A restored count may have been made toward a far longer half-life.
  state.unfaded = std::min(state.unfaded, half_life) + detail::RequestMix::fades_per_half_life;
  for (; state.unfaded >= half_life; state.unfaded -= half_life) state.mix.fade();
  state.mix.add(request);

  // Epochs double in length up to their limit, so that the first requests take effect at once.
  const std::size_t longest =
      state.epoch_length != 0 ? state.epoch_length : std::max<std::size_t>(nodes, 128);
  const std::uint64_t in_epoch = ++state.seen - epoch_start_;
  if (in_epoch < std::min<std::uint64_t>(epoch_start_, longest)) return;
  state.valuation = {state.mix, census, state.valuation, in_epoch};
  epoch_start_ = state.seen;
}

ACCELSCHED_INLINE std::string Lookahead::save() const {
  return detail::save_learned(State::title, state_->mix, state_->valuation, state_->unfaded,
                              state_->seen, epoch_start_);
}

ACCELSCHED_INLINE void Lookahead::restore(std::string_view state) {
  detail::restore_learned(State::title, state, state_->mix, state_->valuation, state_->unfaded,
                          state_->seen, epoch_start_);
}

}  // namespace accelsched
