#pragma once

#include <utility>

#include <accelsched/placement/gang_placer.hpp>
#include <accelsched/placement/placer.hpp>
#include <accelsched/scheduling/detail/fit/matcher.hpp>
#include <accelsched/scheduling/detail/fit/plain_gang.hpp>
#include <accelsched/scheduling/detail/fit/vacancy_index.hpp>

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

/// What spares the placers' indexes from following the window, where that would cost the most.
struct Matcher::Shortcuts {
  /// So many vacant nodes cost less to scan than an index may cost to bring up to date.
  static constexpr std::size_t few_nodes = 64;
  /// So many commitments cost an index less to pass than the vacancies cost to keep.
  static constexpr std::size_t few_commitments = 4;

  Shortcuts(const Window& window, SharedPolicy policy)
      : vacancies(window), scanner(window, policy, {.search = Search::scan}) {}

  VacancyIndex vacancies;
  Placer<Window, SharedPolicy> scanner;
};

ACCELSCHED_INLINE Matcher::Matcher(Window window, AnyPolicy& policy,
                                   const std::vector<std::string>& levels, Search search)
    : window_(std::move(window)),
      placers_(std::make_unique<Placers>(window_, SharedPolicy{&policy}, levels, search)),
      vetoing_placers_(
          std::make_unique<Placers>(window_, SharedPolicy{&policy, &veto_}, levels, Search::scan)),
      shortcuts_(search == Search::index
                     ? std::make_unique<Shortcuts>(window_, SharedPolicy{&policy})
                     : nullptr) {}

ACCELSCHED_INLINE Matcher::~Matcher() = default;

ACCELSCHED_INLINE std::optional<Members> Matcher::find(const JobClass& wanted, Options options) {
  if (!knows_vacancies()) return placers_->find(wanted, options);
  return wanted.is_task ? find_task(wanted, options) : find_gang(wanted, options);
}

ACCELSCHED_INLINE bool Matcher::fits(const JobClass& wanted, const NodeMask* within) {
  if (shortcuts_ && !wanted.is_task && is_plain(wanted.gang) &&
      !placers_->tasks.policy().has_check())
    return adds_up(window_, wanted.gang.roles[0], within);
  return find(wanted, {.within = within, .minimum_only = true}).has_value();
}

ACCELSCHED_INLINE bool Matcher::may_fit(const JobClass& wanted) {
  return !knows_vacancies() || shortcuts_->vacancies.count_nodes(wanted.gang, 0);
}

ACCELSCHED_INLINE bool Matcher::knows_vacancies() const {
  return shortcuts_ && window_.kind() == Window::Kind::present &&
         window_.until() > window_.timeline().now();
}

ACCELSCHED_INLINE std::optional<Members> Matcher::find_task(const JobClass& wanted,
                                                            Options options) {
  const Request& request = wanted.gang.roles[0].request;
  if (request.labels.empty() && !window_.has_moved_past(Shortcuts::few_commitments))
    return placers_->find(wanted, options);
  const auto nodes = shortcuts_->vacancies.count_nodes(wanted.gang, Shortcuts::few_nodes);
  if (nodes > Shortcuts::few_nodes) return placers_->find(wanted, options);
  if (options.learn) {
    // The indexed placer shows the policy the request, since its census needs no scan.
    const NodeMask none;
    static_cast<void>(placers_->tasks.try_place(request, {&none}));
  }
  if (!nodes) return std::nullopt;
  const NodeMask vacant = shortcuts_->vacancies.nodes_for(wanted.gang, options.within);
  auto placement = shortcuts_->scanner.try_place(request, {.within = &vacant, .learn = false});
  if (!placement) return std::nullopt;
  return Members{{0, std::move(*placement)}};
}

ACCELSCHED_INLINE std::optional<Members> Matcher::find_gang(const JobClass& wanted,
                                                            Options options) {
  const Gang& gang = wanted.gang;
  VacancyIndex& vacancies = shortcuts_->vacancies;
  const std::size_t few = Shortcuts::few_nodes + 4 * gang.roles[0].count;
  const auto nodes = vacancies.count_nodes(gang, few);
  if (!nodes) return std::nullopt;
  // With more requests than it keeps, the gang placer would read every node for each.
  const bool is_crowded = vacancies.size() > Placers::gang_requests_cached;
  if (!is_crowded && (*nodes > few || gang.roles.size() > 1))
    return placers_->find(wanted, options);
  const NodeMask vacant = vacancies.nodes_for(gang, options.within);
  auto members = placers_->find(wanted, {&vacant, options.minimum_only});
  // Mixed roles try a few single nodes first, so a mask can change where they go, but only helps.
  return members && gang.roles.size() > 1 ? placers_->find(wanted, options) : std::move(members);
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
