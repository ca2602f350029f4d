#pragma once

#include <optional>

#include <accelsched/placement/detail/shared_policy.hpp>
#include <accelsched/placement/gang_placer.hpp>
#include <accelsched/placement/placer.hpp>
#include <accelsched/scheduling/detail/jobs.hpp>
#include <accelsched/scheduling/detail/window.hpp>

namespace accelsched::detail {

/// The one path by which tasks and gangs are placed, on one `Window`.
class Matcher {
 public:
  struct Options {
    const NodeMask* within = nullptr;
    /// Only the minimum of an elastic gang.
    bool least = false;
    bool learn = false;
  };

  Matcher(const Timeline& timeline, const Loans& loans, Window::Sight sight, AnyPolicy& policy,
          const std::vector<std::string>& levels)
      : window_(timeline, loans, sight),
        placers_(window_, {&policy}, levels, search_for(sight)),
        vetoed_(window_, {&policy, &veto_}, levels, Search::scan) {}

  Window& window() { return window_; }

  std::optional<Members> find(const Work& work, Options options) {
    return placers_.find(work, options);
  }

  /// Leaves out the candidates that `veto` is true of. It looks at every node.
  std::optional<Members> find_without(Veto veto, const Work& work, Options options) {
    veto_ = std::move(veto);
    return vetoed_.find(work, options);
  }

  std::optional<Members> grow(const Work& work, const Members& running, std::size_t at_most) {
    return placers_.gangs.try_grow(work.gang, running, {.at_most = at_most});
  }

  /// Nothing if it fits.
  std::optional<Refusal> refusal_of(const Work& work) {
    const auto refusal_in = [](const auto& outcome) {
      return outcome ? std::nullopt : std::optional{outcome.refusal()};
    };
    return work.is_task
               ? refusal_in(placers_.tasks.place(work.gang.roles[0].request, {.learn = false}))
               : refusal_in(placers_.gangs.place(work.gang, {.at_most = 0}));
  }

 private:
  static Search search_for(Window::Sight sight) {
    return Window::is_for_scanning(sight) ? Search::scan : Search::index;
  }

  struct Placers {
    static constexpr std::size_t gang_requests_cached = 128;

    Placers(const Window& window, SharedPolicy policy, const std::vector<std::string>& levels,
            Search search)
        : tasks(window, policy, {.search = search}),
          gangs(window,
                {.levels = levels, .search = search, .max_cached_requests = gang_requests_cached},
                policy) {}

    std::optional<Members> find(const Work& work, Options options) {
      if (!work.is_task)
        return gangs.try_place(work.gang, {options.within, options.least ? 0 : max_gang_size});
      auto placement = tasks.try_place(work.gang.roles[0].request, {options.within, options.learn});
      if (!placement) return std::nullopt;
      return Members{{0, std::move(*placement)}};
    }

    Placer<Window, SharedPolicy> tasks;
    GangPlacer<Window, SharedPolicy> gangs;
  };

  Window window_;
  Veto veto_;
  Placers placers_;
  Placers vetoed_;
};

}  // namespace accelsched::detail
