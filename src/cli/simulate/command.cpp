#include "command.hpp"

#include <atomic>
#include <future>
#include <thread>

#include <accelsched/sim/policies.hpp>

#include "../../io/text.hpp"
#include "../outputs.hpp"
#include "../progress_bar.hpp"
#include "study.hpp"

namespace accelsched::cli {
namespace simulate {
namespace {

/// Makes the named policy. `fgd` needs the mix of requests in advance, and gets it from the log.
AnyPolicy policy_for(const std::string& name, const io::JobLog& log) {
  sim::Workload workload;
  for (const io::LoggedJob& job : log.jobs) {
    if (name != "fgd" || job.gpus > max_devices_per_node) continue;
    workload.tasks.push_back({job.name, {{cpus(job.cpus), memory(job.memory)}, gpu(job.gpus)}});
  }
  return sim::make_policy(name, workload);
}

Multifactor multifactor_for(const Study& study, const Run& run) {
  Multifactor order{.full_size = 0};
  for (const NodeSpec& node : study.clusters[run.cluster])
    order.full_size += static_cast<std::uint32_t>(node.devices.size());
  for (const std::string& text : study.options.weights) {
    const auto [name, value] = name_and_value(text, "a weight such as age=1000");
    const auto weight = io::whole_number(value, UINT32_MAX);
    if (!weight) throw InvalidInput("--weights: " + io::shown(value) + " is not a whole number");
    if (name == "fairshare") {
      order.half_life = *weight != 0 ? Multifactor{}.half_life : std::nullopt;
    } else if (name == "age" || name == "size" || name == "priority") {
      (name == "age"    ? order.age_weight
       : name == "size" ? order.size_weight
                        : order.priority_weight) = static_cast<std::uint32_t>(*weight);
    } else {
      throw InvalidInput("--weights: there is no factor " + io::shown(name) +
                         "; there are age, size, priority, fairshare");
    }
  }
  return order;
}

sim::ReplayOptions settings_for(const Study& study, const Run& run) {
  const SimulateOptions& options = study.options;
  sim::ReplayOptions settings{.order = run.order == "multifactor" ? multifactor_for(study, run)
                                                                  : sim::make_order(run.order),
                              .policy = policy_for(run.policy, study.log),
                              .queues = study.queues,
                              .keeps_schedule = !options.schedule.empty(),
                              .finds_causes = true,
                              .followed_job = study.asked};
  const bool preempts = options.preempt.value_or(study.log.settings.contains("preempt"));
  settings.scheduler.backfill = sim::make_backfill(run.backfill, options.depth);
  settings.scheduler.defrag = sim::make_defrag(study.defrag);
  settings.scheduler.preemption = {.for_priority = preempts, .for_guarantees = preempts};
  settings.scheduler.levels = study.listing.levels;
  return settings;
}

/// Runs share nothing that changes, so each core takes the next one.
void run_all(Study& study) {
  std::vector<sim::ReplayOptions> settings;
  settings.reserve(study.runs.size());
  for (const Run& run : study.runs) settings.push_back(settings_for(study, run));
  ProgressBar bar;
  std::atomic<std::size_t> next = 0;
  const auto work = [&](bool shows_progress) {
    for (std::size_t at = next++; at < settings.size(); at = next++) {
      Run& run = study.runs[at];
      if (shows_progress) {
        settings[at].progress = [&](std::size_t done, std::size_t total) {
          bar.show(at * total + done, settings.size() * total);
        };
      }
      run.replay = sim::replay(study.clusters[run.cluster], study.log.jobs, settings[at]);
      run.figures = sim::figures_of(study.log.jobs, run.replay, study.period);
      if (study.options.compare) run.replay.stints = std::vector<sim::Stint>{};
    }
  };
  std::vector<std::future<void>> others;
  while (others.size() + 1 <
         std::min<std::size_t>(std::thread::hardware_concurrency(), settings.size()))
    others.push_back(std::async(std::launch::async, work, false));
  work(true);
  for (std::future<void>& other : others) other.get();
}

}  // namespace
}  // namespace simulate

std::string run_simulate(const SimulateOptions& options) {
  std::vector<std::string> inputs = options.nodes;
  inputs.push_back(options.jobs);
  expect_separate(inputs, {options.schedule, options.report});
  simulate::Study study = simulate::read_study(options);
  const auto is_multifactor = [](const simulate::Run& run) { return run.order == "multifactor"; };
  if (!options.weights.empty() && std::ranges::none_of(study.runs, is_multifactor))
    throw InvalidInput("--weights needs --order multifactor");
  simulate::run_all(study);

  std::vector<io::TextFile> outputs;
  if (!options.schedule.empty())
    outputs.push_back({options.schedule, io::format_schedule(study.runs.front().replay.schedule)});
  if (!options.report.empty()) outputs.push_back({options.report, simulate::as_report(study)});
  io::write_texts(outputs);
  return options.json ? simulate::as_json(study) : io::printable(simulate::as_text(study));
}

}  // namespace accelsched::cli
