#include "settings.hpp"

#include <accelsched/detail/spelling.hpp>
#include <accelsched/sim/policies.hpp>
#include <accelsched/sim/replay.hpp>

#include "../../io/log/errors.hpp"

namespace accelsched::sim {
namespace {

const std::string& built_in(const std::string& name, const std::string& what, const char* remedy) {
  if (name != io::log::custom) return name;
  throw InvalidInput("the " + what + " was the host's own, which a log cannot hold; " + remedy);
}

AnyOrder order_of(const io::log::Header& header) {
  if (header.order == "fair") return Fair{header.sharing.half_life, header.sharing.history_weight};
  return make_order(built_in(header.order, "order", "choose one with --order"));
}

Backfill backfill_of(const io::log::Header& header) {
  Backfill backfill = make_backfill(header.backfill, header.backfill_depth);
  backfill.reservations = header.backfill_reservations.value_or(backfill.reservations);
  backfill.trials = header.backfill_trials.value_or(backfill.trials);
  backfill.trial_period = header.backfill_trial_period.value_or(backfill.trial_period);
  return backfill;
}

Lending lending_of(const io::log::LendingSettings& settings) {
  constexpr const char* remedy = "name a built-in one in this line";
  Lending lending = settings.options;
  if (built_in(settings.estimator, "estimator", remedy) == "measuring") {
    lending.estimator = settings.measuring;
  } else if (settings.estimator == "fixed") {
    lending.estimator = settings.fixed;
  } else {
    throw InvalidInput("there is no estimator " + io::log::cited(settings.estimator) +
                       "; there are measuring, fixed");
  }
  if (built_in(settings.controller, "controller", remedy) != "fewest_borrowers") {
    throw InvalidInput("there is no controller " + io::log::cited(settings.controller) +
                       "; there is fewest_borrowers");
  }
  return lending;
}

/// A scheduler refuses these names, but an earlier release ignored them, and recorded them.
void drop_misspelt_resources(SchedulerOptions& options) {
  if (options.lending) std::erase_if(options.lending->resources, detail::misspells_built_in);
  const ResourceVector kept = options.offers.kept_per_idle_device.value_or(ResourceVector{});
  for (const Resource& named : kept.named()) {
    if (detail::misspells_built_in(named.name)) *options.offers.kept_per_idle_device -= {named};
  }
}

}  // namespace

AnyPolicy make_online_policy(std::string_view name) {
  if (name == "fgd") throw InvalidInput("fgd needs its workload in advance, which a log lacks");
  return make_policy(name, {});
}

PlaybackSettings settings_for(const io::log::Header& header, const PlaybackOptions& given) {
  SchedulerOptions options = header.options;
  options.backfill = given.backfill ? *given.backfill : backfill_of(header);
  if (given.preempt)
    options.preemption.for_priority = options.preemption.for_guarantees = *given.preempt;
  options.defrag = given.defrag ? *given.defrag
                                : make_defrag(built_in(header.defrag, "defragmentation policy",
                                                       "choose one with --defrag"));
  options.lending = given.lending;
  if (header.lending && !given.lending) options.lending = lending_of(*header.lending);
  if (header.is_recorded) drop_misspelt_resources(options);
  return {std::move(options), given.order ? *given.order : order_of(header),
          given.policy
              ? *given.policy
              : make_online_policy(built_in(header.policy, "policy", "choose one with --policy"))};
}

}  // namespace accelsched::sim
