#include "simulate_command.hpp"

#include <fmt/format.h>

#include <accelsched/detail/spelling.hpp>
#include <accelsched/sim/policies.hpp>

#include "../io/jobs/cells.hpp"
#include "../io/limits.hpp"
#include "../io/text.hpp"
#include "outputs.hpp"
#include "progress_bar.hpp"
#include "simulate_report.hpp"
#include "simulate_summary.hpp"
#include "warnings.hpp"

namespace accelsched::cli {
namespace {

std::pair<std::string, std::string> name_and_value(std::string_view text, const char* form) {
  const std::size_t equals = text.find('=');
  if (equals == std::string_view::npos)
    throw InvalidInput(fmt::format("{} is not {}", io::shown(text), form));
  return {std::string(io::trimmed(text.substr(0, equals))),
          std::string(io::trimmed(text.substr(equals + 1)))};
}

io::JobLog load_jobs(const SimulateOptions& options) {
  io::JobLogOptions format;
  for (const std::string& column : options.columns) {
    const auto [entry, is_new] =
        format.columns.insert(name_and_value(column, "FIELD=COLUMN[:UNIT]"));
    if (!is_new) throw InvalidInput("--column names " + io::shown(entry->first) + " twice");
  }
  return io::parse_job_log(io::read_text(options.jobs), format);
}

std::vector<NodeSpec> load_nodes(const SimulateOptions& options) {
  if (!options.nodes.empty()) return io::parse_openb_nodes(io::read_text(options.nodes));
  if (options.cluster.empty()) throw InvalidInput("give the cluster with --nodes or --cluster");
  const std::string shape = io::lower_case(options.cluster);
  const auto parts = io::split(shape, 'x');
  const auto count = io::whole_number(parts.front(), 1'000'000).value_or(0);
  const auto each = io::whole_number(parts.back(), max_devices_per_node).value_or(0);
  if (parts.size() != 2 || count == 0 || each == 0) {
    throw InvalidInput("--cluster " + io::shown(options.cluster) +
                       " is not like 20x8: up to a million nodes of 1 to 64 GPUs");
  }
  io::expect_cluster_size(count, count * each);
  std::vector<NodeSpec> nodes;
  nodes.reserve(count);
  for (std::size_t number = 0; number < count; ++number) {
    nodes.push_back({.name = fmt::format("n{}", number), .devices = gpus(static_cast<int>(each))});
  }
  return nodes;
}

QueueSpec queue_from(std::string_view text) {
  constexpr const char* form = "NAME:weight=W,guarantee=GPUS,limit=GPUS";
  const std::size_t colon = text.rfind(':');
  if (colon == std::string_view::npos)
    throw InvalidInput(fmt::format("{} is not {}", io::shown(text), form));
  QueueSpec queue{.name = io::composed(io::trimmed(text.substr(0, colon)))};
  for (const std::string_view setting : io::split(text.substr(colon + 1), ',')) {
    const auto [name, value] = name_and_value(setting, "a setting such as weight=2");
    const Quantity amount = io::read_number(value, {});
    if (name == "weight") {
      queue.weight = amount;
    } else if (name == "guarantee" || name == "limit") {
      (name == "limit" ? queue.limit : queue.guarantee)
          .push_back(resource(std::string(gpu_kind), amount));
    } else {
      throw InvalidInput(fmt::format("a queue has no setting {}; write {}", io::shown(name), form));
    }
  }
  return queue;
}

/// Makes the named policy. `fgd` needs the mix of requests in advance, and gets it from the log.
AnyPolicy policy_for(const std::string& name, const io::JobLog& log) {
  sim::Workload workload;
  for (const io::LoggedJob& job : log.jobs) {
    if (name != "fgd" || job.gpus > max_devices_per_node) continue;
    workload.tasks.push_back({job.name, {{cpus(job.cpus), memory(job.memory)}, gpu(job.gpus)}});
  }
  return sim::make_policy(name, workload);
}

sim::ReplayOptions replay_options(const SimulateOptions& options) {
  sim::ReplayOptions replay{.order = sim::make_order(options.order),
                            .keeps_schedule = !options.schedule.empty()};
  replay.scheduler.backfill = sim::make_backfill(options.backfill, options.depth);
  replay.scheduler.defrag = sim::make_defrag(options.defrag);
  replay.scheduler.preemption = {.for_priority = options.preempt,
                                 .for_guarantees = options.preempt};
  for (const std::string& queue : options.queues) replay.queues.push_back(queue_from(queue));
  return replay;
}

void check_queue_names(const io::JobLog& log) {
  constexpr std::size_t max_queues = 100'000;  // each has its own curve in the figures
  std::set<std::string> names;
  for (const io::LoggedJob& job : log.jobs) {
    names.insert(job.queue);
    if (names.size() > max_queues) throw InvalidInput("the jobs are in over 100,000 queues");
  }
  warn_of_similar_names("queues", names);
}

/// A periodic policy is called every few minutes, so a time in the wrong unit would run for hours.
void expect_within_a_century(const io::JobLog& log) {
  Time first = Time::max();
  Time last = Time::min();
  for (const io::LoggedJob& job : log.jobs) {
    first = std::min(first, job.submit);
    last = std::max(last, job.submit + job.duration);
  }
  if (last - first <= std::chrono::years{100}) return;
  throw InvalidInput(
      "the jobs span over 100 years, too long for --defrag periodic; are their units right?");
}

/// Refuses a `--queue` that no job is in, since a misspelt name would silently have no effect.
void expect_queues_in_use(const std::vector<QueueSpec>& queues, const io::JobLog& log) {
  for (const QueueSpec& queue : queues) {
    const auto is_in = [&](const io::LoggedJob& job) {
      return queue.name.empty() || job.queue == queue.name ||
             job.queue.starts_with(queue.name + '/');
    };
    if (std::any_of(log.jobs.begin(), log.jobs.end(), is_in)) continue;
    std::set<std::string_view> names;
    for (const io::LoggedJob& job : log.jobs) names.insert(job.queue);
    throw InvalidInput("no job is in queue " + io::shown(queue.name) +
                       detail::did_you_mean(detail::meant_by(queue.name, names)));
  }
}

}  // namespace

std::string run_simulate(const SimulateOptions& options) {
  expect_separate({options.jobs, options.nodes}, {options.schedule, options.report});
  sim::ReplayOptions settings = replay_options(options);
  const std::vector<NodeSpec> nodes = load_nodes(options);
  const io::JobLog log = load_jobs(options);
  check_queue_names(log);
  if (options.defrag == "periodic") expect_within_a_century(log);
  expect_queues_in_use(settings.queues, log);
  const std::string policy = options.policy.empty() ? sim::policy_names().front() : options.policy;
  settings.policy = policy_for(policy, log);

  Simulation run{options, policy, log, nodes.size()};
  {
    ProgressBar bar;
    settings.progress = [&](auto done, auto total) { bar.show(done, total); };
    run.replay = sim::replay(nodes, log.jobs, settings);
  }
  run.figures = sim::figures_of(log.jobs, run.replay);

  std::vector<io::TextFile> outputs;
  if (!options.schedule.empty())
    outputs.push_back({options.schedule, io::format_schedule(run.replay.schedule)});
  if (!options.report.empty()) outputs.push_back({options.report, simulate_report(run)});
  io::write_texts(outputs);
  return options.json ? simulation_json(run) : io::printable(simulation_text(run));
}

}  // namespace accelsched::cli
