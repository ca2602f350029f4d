#pragma once

#include <optional>

#include <accelsched/placement/any_policy.hpp>
#include <accelsched/placement/gang_placer.hpp>
#include <accelsched/placement/placer.hpp>
#include <accelsched/scheduling/detail/jobs.hpp>
#include <accelsched/scheduling/detail/window.hpp>

namespace accelsched::detail {

/// Lets several placers share one policy, and so what it has learned.
struct SharedPolicy {
  AnyPolicy* policy;

  [[nodiscard]] Score score(const Candidate& candidate) const { return policy->score(candidate); }
  [[nodiscard]] std::optional<Objection> check(const Candidate& candidate) const {
    return policy->check(candidate);
  }
  [[nodiscard]] DeviceSet pick_devices(const DeviceChoice& choice) const {
    return policy->pick_devices(choice);
  }
  [[nodiscard]] std::uint32_t tie_rank(std::size_t slot) const { return policy->tie_rank(slot); }
  [[nodiscard]] bool indexable() const { return policy->indexable(); }
  void observe(const Request& request, const Census& census) const {
    policy->observe(request, census);
  }
  [[nodiscard]] std::uint64_t epoch() const { return policy->epoch(); }
  [[nodiscard]] bool has_check() const { return policy->has_check(); }
};

/// The one path by which tasks and gangs are placed, on one `Window`.
class Matcher {
 public:
  struct Options {
    const NodeMask* within = nullptr;
    /// Only the minimum of an elastic gang.
    bool least = false;
    bool learn = false;
  };

  Matcher(const Timeline& timeline, Window::Sight sight, AnyPolicy& policy,
          const std::vector<std::string>& levels)
      : window_(timeline, sight),
        tasks_(window_, SharedPolicy{&policy}, {.search = search_for(sight)}),
        gangs_(window_, {.levels = levels, .search = search_for(sight)}, SharedPolicy{&policy}) {}

  Window& window() { return window_; }

  std::optional<Members> find(const Work& work, Options options) {
    if (!work.is_task) {
      return gangs_.try_place(work.gang, {options.within, options.least ? 0 : max_gang_size});
    }
    auto placement = tasks_.try_place(work.gang.roles[0].request, {options.within, options.learn});
    if (!placement) return std::nullopt;
    return Members{{0, std::move(*placement)}};
  }

  std::optional<Members> grow(const Work& work, const Members& running, std::size_t at_most) {
    return gangs_.try_grow(work.gang, running, {.at_most = at_most});
  }

  /// Nothing if it fits.
  std::optional<Refusal> refusal_of(const Work& work) {
    const auto refusal_in = [](const auto& outcome) {
      return outcome ? std::nullopt : std::optional{outcome.refusal()};
    };
    return work.is_task ? refusal_in(tasks_.place(work.gang.roles[0].request, {.learn = false}))
                        : refusal_in(gangs_.place(work.gang, {.at_most = 0}));
  }

 private:
  static Search search_for(Window::Sight sight) {
    return sight == Window::Sight::future ? Search::scan : Search::index;
  }

  Window window_;
  Placer<Window, SharedPolicy> tasks_;
  GangPlacer<Window, SharedPolicy> gangs_;
};

}  // namespace accelsched::detail
