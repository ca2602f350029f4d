#include "settings.hpp"

#include <accelsched/scheduling/orders.hpp>

#include "../builtins/builtins.hpp"

namespace accelsched::io::log {
namespace {

/// The bindings here and below stop compiling when a type gains a setting that the header lacks.
bool has_default_settings(const Balanced& order) {
  const auto& [max_handicap, scale] = order;
  return max_handicap == Balanced{}.max_handicap && scale == Balanced{}.scale;
}

/// The header holds the half-life and the history's weight, but not the order within a queue.
bool fits_in_header(const Fair& order) {
  const auto& [half_life, history_weight, within_queue] = order;
  return within_queue.target<ByPriority>() != nullptr;
}

std::string_view name_of(const AnyOrder& order) {
  if (order.target<Fifo>() != nullptr) return "fifo";
  if (order.target<ByPriority>() != nullptr) return "priority";
  if (order.target<ShortestFirst>() != nullptr) return "sjf";
  if (const auto* fair = order.target<Fair>()) return fits_in_header(*fair) ? "fair" : custom;
  if (const auto* factors = order.target<Multifactor>())
    return *factors == Multifactor{} ? "multifactor" : custom;
  const auto* balanced = order.target<Balanced>();
  return balanced != nullptr && has_default_settings(*balanced) ? "balanced" : custom;
}

/// The host gives the name. A built-in policy that learns begins its saved state with its own name,
/// and the others save nothing, so a wrong name is often caught.
std::string_view name_of(const AnyPolicy& policy, std::string_view given) {
  const std::string state = policy.save();
  if (given.empty()) given = "lookahead";
  const bool learns = given == "lookahead" || given == "random";
  const bool fits = learns ? state.starts_with(std::string(given) + ' ') : state.empty();
  return fits && !policy.has_check() ? given : custom;
}

std::string_view name_of(const Defrag& defrag, const std::string& given) {
  if (!defrag) return "off";
  return defrag.save().starts_with(given + " defrag ") ? std::string_view{given} : custom;
}

std::string_view name_of(Backfill backfill) {
  const auto [depth, reservations, trials, trial_period] = backfill;
  if (trials > 0) return "trial";
  if (reservations == 0) return depth == 1 ? "none" : "greedy";
  return reservations == depth ? "conservative" : "easy";
}

LendingSettings settings_of(const Lending& lending) {
  LendingSettings settings{.options = lending};
  if (const auto* measuring = lending.estimator.target<MeasuringEstimator>()) {
    settings.measuring = *measuring;
  } else if (const auto* fixed = lending.estimator.target<FixedEstimator>()) {
    settings.estimator = "fixed";
    settings.fixed = *fixed;
  } else {
    settings.estimator = custom;
  }
  if (lending.controller.target<FewestBorrowers>() == nullptr) settings.controller = custom;
  return settings;
}

}  // namespace

Header header_for(const SchedulerOptions& options, const AnyOrder& order, const AnyPolicy& policy,
                  const RecorderOptions& names) {
  Header header{.auto_decide = false,
                .order = std::string(name_of(order)),
                .sharing = order.sharing().value_or(FairSharing{}),
                .policy = std::string(name_of(policy, names.policy)),
                .backfill = std::string(name_of(options.backfill)),
                .defrag = std::string(name_of(options.defrag, names.defrag)),
                .options = options};
  if (header.backfill != "none") header.backfill_depth = options.backfill.depth;
  const Backfill named = builtins::make_backfill(header.backfill, options.backfill.depth);
  if (options.backfill.reservations != named.reservations)
    header.backfill_reservations = options.backfill.reservations;
  if (options.backfill.trials != named.trials) header.backfill_trials = options.backfill.trials;
  if (options.backfill.trial_period != named.trial_period)
    header.backfill_trial_period = options.backfill.trial_period;
  if (options.lending) header.lending = settings_of(*options.lending);
  return header;
}

}  // namespace accelsched::io::log
