#include "specs.hpp"

#include <accelsched/sim/policies.hpp>

namespace accelsched::storm {
namespace {

std::optional<Duration> times(std::optional<int> count, Duration beat) {
  return count ? std::optional{*count * beat} : std::nullopt;
}

std::string model_name(int model) { return model == 0 ? "A" : "B"; }
std::string node_name(std::size_t node) { return 'n' + std::to_string(node); }
Quota quota_of(int gpus) { return {resource("gpu", Quantity::ratio(gpus, whole_gpu))}; }

Role role_of(const Need& need, const Shape& shape) {
  Role role{.count = static_cast<std::size_t>(need.count)};
  Request& request = role.request;
  if (need.cpus != 0) request.resources = {cpus(need.cpus)};
  const DeviceRequest any_model = gpu(need.gpus, whole_gpu);
  request.devices = shape.model ? any_model.of_model(model_name(*shape.model)) : any_model;
  if (shape.falls_back) request.fallbacks = {{.devices = any_model}};
  if (shape.pool)
    request.labels.push_back(shape.compares_labels ? any_of({{label("none")},
                                                             {label("pool") >= *shape.pool,
                                                              label("pool") < *shape.pool + 1}})
                                                   : label("pool", std::to_string(*shape.pool)));
  if (shape.avoids) request.labels.push_back(!node_named({node_name(*shape.avoids)}));
  if (shape.tolerates) request.tolerations = {"spot"};
  if (shape.host) request.labels.push_back(label("host", node_name(*shape.host)));
  return role;
}

}  // namespace

SchedulerOptions options_of(const Settings& settings) {
  const Duration beat = settings.beat;
  constexpr std::array backfills{Backfill::easy(),   Backfill::conservative(),   Backfill::none(),
                                 Backfill::greedy(), Backfill{shallow_depth, 2}, Backfill::trial()};
  SchedulerOptions options{
      .backfill = backfills.at(static_cast<std::size_t>(settings.backfill)),
      .preemption = {settings.for_priority, settings.for_guarantees, settings.min_run_time * beat},
      .levels = {"rack"},
      .grace = settings.grace * beat,
      .enforce_limits = settings.enforce_limits,
      .start_timeout = times(settings.start_timeout, beat),
      .enforce_quota_changes = settings.enforce_quota_changes,
      .offers = {.timeout = 20 * beat}};
  options.preemption.max_stops_per_job = static_cast<std::uint32_t>(settings.max_stops);
  options.preemption.for_fair_share = settings.for_fair_share;
  options.ageing = times(settings.ageing, beat);
  options.confirm_stops = settings.confirm_stops;
  if (settings.repair_timeout) options.repair_timeout = *settings.repair_timeout * beat;
  if (settings.lending == Settings::Slack::fixed)
    options.lending = {.estimator = FixedEstimator{0.5}, .history = 10 * beat};
  if (settings.lending == Settings::Slack::measured)
    options.lending = {.estimator = MeasuringEstimator{.warm_up = {}}, .history = 10 * beat};
  if (settings.defrag == Settings::Defragmentation::periodic) options.defrag = PeriodicDefrag{};
  if (settings.defrag == Settings::Defragmentation::demand) options.defrag = DemandDefrag{};
  return options;
}

AnyOrder order_of(const Settings& settings) {
  switch (settings.order) {
    case Settings::Order::fifo: return Fifo{};
    case Settings::Order::priority: return ByPriority{};
    case Settings::Order::shortest: return ShortestFirst{};
    case Settings::Order::balanced: return Balanced{};
    case Settings::Order::fair: return Fair{};
    default: return Fair{.half_life = 60 * settings.beat};
  }
}

AnyPolicy policy_of(const Settings& settings) { return sim::make_policy(settings.policy, {}); }

io::RecorderOptions policy_names_of(const Settings& settings) {
  return {std::string(settings.policy),
          settings.defrag == Settings::Defragmentation::periodic ? "periodic" : "demand"};
}

NodeSpec spec_of(const AddNode& node) {
  const std::vector<Device> instances{{.address = "MIG-0"}, {.address = "MIG-1"}};
  return {.name = node_name(node.node),
          .resources = {cpus(cpus_per_node)},
          .devices = gpus(static_cast<int>(node.gpus), model_name(node.model)) +
                     (node.has_instances ? instances : std::vector<Device>{}),
          .labels = {{"host", node_name(node.node)},
                     {"pool", std::to_string(node.pool)},
                     {"rack", std::to_string(node.rack)}},
          .taints = node.is_tainted ? Taints{"spot"} : Taints{}};
}

QueueSpec spec_of(const SetQueue& queue) {
  Quota limit = queue.limit ? quota_of(*queue.limit) : Quota{};
  if (queue.max_jobs) limit.push_back(resource("jobs", *queue.max_jobs));
  if (queue.model_limit)
    limit.push_back(resource("gpu:A", Quantity::ratio(*queue.model_limit, whole_gpu)));
  return {.name = std::string(queue_names[queue.queue]),
          .weight = queue.weight,
          .guarantee = queue.guarantee != 0 ? quota_of(queue.guarantee) : Quota{},
          .limit = std::move(limit),
          .borrows = queue.borrows,
          .lends = queue.lends};
}

Gang gang_of(const Shape& shape) {
  Role workers = role_of(shape.workers, shape);
  if (shape.extras != 0) workers.max_count = workers.count + static_cast<std::size_t>(shape.extras);
  workers.equal_per_node = shape.equal_per_node;
  workers.per_node = static_cast<std::size_t>(shape.per_node);
  if (shape.segment != 0) workers.segment = {static_cast<std::size_t>(shape.segment), "rack"};
  if (shape.has_workers_in_one_rack) workers.required_level = "rack";
  Gang gang{{std::move(workers)}, shape.spacing, shape.one_gpu_model};
  if (shape.chiefs.count != 0) gang.roles.push_back(role_of(shape.chiefs, shape));
  if (shape.in_one_rack) gang.required_level = "rack";
  if (shape.spreads_over_racks) gang.spread_level = "rack";
  return gang;
}

JobTerms terms_of(const Submit& job, Time now, Duration beat) {
  return {.queue = std::string(queue_names[job.queue]),
          .priority = job.priority,
          .limit = times(job.limit, beat),
          .not_before = job.delay != 0 ? std::optional{now + job.delay * beat} : std::nullopt,
          .on_failure = job.on_failure,
          .preemptible = job.preemptible,
          .min_run_time = times(job.min_run_time, beat),
          .grace = times(job.grace, beat),
          .checkpoint_interval = times(job.checkpoint_interval, beat),
          .best_effort = job.best_effort,
          .lends = job.lends,
          .key = std::to_string(job.job),
          .may_preempt = job.may_preempt,
          .held = job.is_held};
}

}  // namespace accelsched::storm
