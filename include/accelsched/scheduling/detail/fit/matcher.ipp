#pragma once

#include <utility>

#include <accelsched/placement/gang_placer.hpp>
#include <accelsched/placement/placer.hpp>
#include <accelsched/scheduling/detail/fit/matcher.hpp>

namespace accelsched::detail {

struct Matcher::Placers {
  static constexpr std::size_t gang_requests_cached = 128;

  Placers(const Window& window, SharedPolicy policy, const std::vector<std::string>& levels,
          Search search)
      : tasks(window, policy, {.search = search}),
        gangs(window,
              {.levels = levels, .search = search, .max_cached_requests = gang_requests_cached},
              policy) {}

  std::optional<Members> find(const JobClass& wanted, Options options) {
    if (!wanted.is_task)
      return gangs.try_place(wanted.gang,
                             {options.within, options.minimum_only ? 0 : max_gang_size});
    auto placement = tasks.try_place(wanted.gang.roles[0].request, {options.within, options.learn});
    if (!placement) return std::nullopt;
    return Members{{0, std::move(*placement)}};
  }

  Placer<Window, SharedPolicy> tasks;
  GangPlacer<Window, SharedPolicy> gangs;
};

ACCELSCHED_INLINE Matcher::Matcher(Window window, AnyPolicy& policy,
                                   const std::vector<std::string>& levels, Search search)
    : window_(std::move(window)),
      placers_(std::make_unique<Placers>(window_, SharedPolicy{&policy}, levels, search)),
      vetoing_placers_(std::make_unique<Placers>(window_, SharedPolicy{&policy, &veto_}, levels,
                                                 Search::scan)) {}

ACCELSCHED_INLINE Matcher::~Matcher() = default;

ACCELSCHED_INLINE std::optional<Members> Matcher::find(const JobClass& wanted, Options options) {
  return placers_->find(wanted, options);
}

ACCELSCHED_INLINE std::optional<Members> Matcher::find_without(Veto veto, const JobClass& wanted,
                                                               Options options) {
  veto_ = std::move(veto);
  return vetoing_placers_->find(wanted, options);
}

ACCELSCHED_INLINE std::optional<Members> Matcher::grow(const JobClass& wanted,
                                                       const Members& running, std::size_t at_most,
                                                       const NodeMask* within) {
  return placers_->gangs.try_grow(wanted.gang, running, {within, at_most});
}

ACCELSCHED_INLINE std::optional<Refusal> Matcher::refusal_of(const JobClass& wanted) {
  const auto refusal_in = [](const auto& outcome) {
    return outcome ? std::nullopt : std::optional{outcome.refusal()};
  };
  return wanted.is_task
             ? refusal_in(placers_->tasks.place(wanted.gang.roles[0].request, {.learn = false}))
             : refusal_in(placers_->gangs.place(wanted.gang, {.at_most = 0}));
}

}  // namespace accelsched::detail
