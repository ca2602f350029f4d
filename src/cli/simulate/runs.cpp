#include <atomic>
#include <future>
#include <thread>

#include <accelsched/detail/on_exception.hpp>
#include <accelsched/sim/policies.hpp>

#include "../../io/text.hpp"
#include "study.hpp"

namespace accelsched::cli::simulate {
namespace {

/// Makes the named policy. `fgd` needs the mix of requests in advance, and gets it from the log.
AnyPolicy policy_for(const Study& study, const std::string& name) {
  const bool is_callers = study.caller.policies.contains(name);
  sim::Workload workload;
  for (const io::LoggedJob& job : study.log.jobs) {
    if ((name != "fgd" && !is_callers) || job.gpus > max_devices_per_node) continue;
    workload.tasks.push_back({job.name, {{cpus(job.cpus), memory(job.memory)}, gpu(job.gpus)}});
  }
  return is_callers ? study.caller.policies.at(name)(workload, 0)
                    : sim::make_policy(name, workload);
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

AnyOrder order_for(const Study& study, const Run& run) {
  if (study.caller.orders.contains(run.order)) return study.caller.orders.at(run.order);
  return run.order == "multifactor" ? multifactor_for(study, run) : sim::make_order(run.order);
}

sim::ReplayOptions settings_for(const Study& study, const Run& run) {
  const SimulateOptions& options = study.options;
  sim::ReplayOptions settings{.order = order_for(study, run),
                              .policy = policy_for(study, run.policy),
                              .queues = study.queues,
                              .keeps_schedule = options.keeps_schedule || !options.schedule.empty(),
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
class RunQueue {
 public:
  explicit RunQueue(Study& study) : study_(study) {
    settings_.reserve(study.runs.size());
    for (const Run& run : study.runs) settings_.push_back(settings_for(study, run));
  }

  void run() {
    const std::size_t cores =
        study_.caller.allows_threads ? std::thread::hardware_concurrency() : 1;
    std::vector<std::future<void>> helpers;
    const auto work_and_wait = [&] {
      while (helpers.size() + 1 < std::min(cores, settings_.size()))
        helpers.push_back(std::async(std::launch::async, [this] { work(false); }));
      work(true);
      for (std::future<void>& helper : helpers) {
        while (helper.wait_for(std::chrono::milliseconds{50}) != std::future_status::ready)
          report(settings_.size() - 1, study_.log.jobs.size());
        helper.get();
      }
    };
    detail::on_exception(work_and_wait, [this] { is_called_off_ = true; });
  }

 private:
  void work(bool is_callers_thread) {
    for (std::size_t at = next_++; at < settings_.size(); at = next_++) {
      settings_[at].progress = [this, at, is_callers_thread](std::size_t done, std::size_t) {
        if (is_called_off_) throw Error("the run was called off");
        if (is_callers_thread) report(at, done);
      };
      Run& run = study_.runs[at];
      run.replay = sim::replay(study_.clusters[run.cluster], study_.log.jobs, settings_[at]);
      run.figures = sim::figures_of(study_.log.jobs, run.replay, study_.period);
      if (study_.options.compare) run.replay.stints = std::vector<sim::Stint>{};
    }
  }

  void report(std::size_t run, std::size_t jobs_done) const {
    const std::size_t jobs = study_.log.jobs.size();
    if (study_.caller.progress)
      study_.caller.progress(run * jobs + jobs_done, settings_.size() * jobs);
  }

  Study& study_;
  std::vector<sim::ReplayOptions> settings_;
  std::atomic<std::size_t> next_ = 0;
  std::atomic<bool> is_called_off_ = false;
};

}  // namespace

void run_all(Study& study) {
  const auto is_multifactor = [](const Run& run) { return run.order == "multifactor"; };
  if (!study.options.weights.empty() && std::ranges::none_of(study.runs, is_multifactor))
    throw InvalidInput("--weights needs --order multifactor");
  RunQueue{study}.run();
}

}  // namespace accelsched::cli::simulate
