#include "settings.hpp"

#include <algorithm>
#include <new>

#include <accelsched/scheduling/orders.hpp>

namespace accelsched::io::log {
namespace {

/// An order is known by its keys, here for jobs that differ in every fact.
bool acts_as(const AnyOrder& order, const AnyOrder& built_in) {
  using namespace std::chrono_literals;
  const std::vector<JobFacts> jobs{{Time{1s}, 0, std::nullopt, 1, 1, 1},
                                   {Time{7s}, 3, 11s, 2, 0.5, 4},
                                   {Time{900h}, 100, 500h, 64, 512, 0}};
  if (order.sharing().has_value() != built_in.sharing().has_value()) return false;
  try {
    return std::all_of(jobs.begin(), jobs.end(),
                       [&](const JobFacts& job) { return order.key(job) == built_in.key(job); });
  } catch (const std::bad_alloc&) {
    throw;
  } catch (...) {
    return false;  // no built-in order throws
  }
}

std::string_view name_of(const AnyOrder& order) {
  if (acts_as(order, Fifo{})) return "fifo";
  if (acts_as(order, ByPriority{})) return "priority";
  if (acts_as(order, ShortestFirst{})) return "sjf";
  if (acts_as(order, Fair{})) return "fair";
  return acts_as(order, Balanced{}) ? "balanced" : custom;
}

/// What a built-in policy saves begins with its name, which is a check on the one given.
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
  if (backfill.reservations == 0) return backfill.depth == 1 ? "none" : "greedy";
  return backfill.reservations == backfill.depth ? "conservative" : "easy";
}

LendingSettings settings_of(const Lending& lending) {
  LendingSettings settings{.rest = lending};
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
                .rest = options};
  if (header.backfill != "none") header.backfill_depth = options.backfill.depth;
  if (header.backfill == "easy" && options.backfill.reservations != 1)
    header.backfill_reservations = options.backfill.reservations;
  if (options.lending) header.lending = settings_of(*options.lending);
  return header;
}

}  // namespace accelsched::io::log
