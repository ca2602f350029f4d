#include "simulate_summary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

namespace accelsched::cli {
namespace {

using Json = nlohmann::ordered_json;

constexpr double seconds_per_hour = 3600;

Json waits_json(const sim::WaitFigures& waits) {
  return {{"jobs", waits.jobs},
          {"mean_wait", waits.mean_wait},
          {"p95_wait", waits.p95_wait},
          {"longest_wait", waits.longest_wait},
          {"mean_completion", waits.mean_completion},
          {"bounded_slowdown", waits.bounded_slowdown}};
}

Json groups_json(const std::vector<sim::WaitFigures>& groups, const char* key) {
  Json list = Json::array();
  for (const sim::WaitFigures& group : groups) {
    list.push_back({{key, group.group}});
    list.back().update(waits_json(group));
  }
  return list;
}

}  // namespace

std::vector<std::string> headlines(const Simulation& run) {
  const sim::ReplayFigures& figures = run.figures;
  std::vector<std::string> lines{
      fmt::format(
          "{} of {} jobs finished on {} nodes with {} GPUs: order {}, backfill {}, policy {}.",
          figures.all.jobs, run.log.jobs.size(), run.nodes, to_string(run.replay.gpus),
          run.options.order, run.options.backfill, run.policy),
      fmt::format(
          "Utilisation was {:.2f}% over {:.1f} hours; {:.0f} GPU-hours were idle and {:.0f} lost.",
          figures.utilisation, figures.makespan / seconds_per_hour,
          figures.idle_gpu_time / seconds_per_hour, figures.lost_gpu_time / seconds_per_hour),
      fmt::format("{} starts were backfilled, and {} runs were stopped.",
                  run.replay.counters.backfilled, run.replay.counters.requeued)};
  if (figures.borrowed_gpu_time > 0) {
    lines.push_back(fmt::format("Best-effort jobs borrowed {:.1f} GPU-hours on top of that.",
                                figures.borrowed_gpu_time / seconds_per_hour));
  }
  if (run.log.skipped > 0) {
    lines.push_back(
        fmt::format("{} lines were skipped: they have no run time or size, or are pieces of a job.",
                    run.log.skipped));
  }
  if (!run.replay.stuck.empty()) {
    const auto& [job, why] = run.replay.stuck.front();
    lines.push_back(fmt::format("{} jobs could not start. The first is {}: {}.",
                                run.replay.stuck.size(), run.log.jobs[job].name, why));
  }
  return lines;
}

std::vector<std::vector<std::string>> wait_rows(const sim::ReplayFigures& figures) {
  std::vector<std::vector<std::string>> rows{
      {"Seconds", "Jobs", "Mean wait", "p95 wait", "Longest", "Completion", "Slowdown"}};
  const auto add = [&](std::string label, const sim::WaitFigures& waits) {
    const auto whole = [](double value) { return fmt::format("{:.0f}", value); };
    rows.push_back({std::move(label), std::to_string(waits.jobs), whole(waits.mean_wait),
                    whole(waits.p95_wait), whole(waits.longest_wait), whole(waits.mean_completion),
                    fmt::format("{:.2f}", waits.bounded_slowdown)});
  };
  add("all", figures.all);
  for (const sim::WaitFigures& size : figures.by_size) add(size.group + " GPUs", size);
  for (const sim::WaitFigures& queue : figures.by_queue) {
    if (figures.by_queue.size() > 1)
      add(queue.group.empty() ? "no queue" : "queue " + queue.group, queue);
  }
  return rows;
}

std::string simulation_text(const Simulation& run) {
  std::string text = fmt::format("{}\n\n", fmt::join(headlines(run), "\n"));
  const auto rows = wait_rows(run.figures);
  std::size_t width = 0;
  for (const auto& row : rows) width = std::max(width, row.front().size());
  for (const auto& row : rows) {
    text += fmt::format("{:<{}} {:>11}\n", row.front(), width,
                        fmt::join(row.begin() + 1, row.end(), " "));
  }
  return text;
}

std::string simulation_json(const Simulation& run) {
  const sim::ReplayFigures& figures = run.figures;
  Json stuck = Json::array();
  for (const auto& [job, why] : run.replay.stuck)
    stuck.push_back({{"job", run.log.jobs[job].name}, {"reason", why}});
  const Json json{{"order", run.options.order},
                  {"backfill", run.options.backfill},
                  {"policy", run.policy},
                  {"defrag", run.options.defrag},
                  {"nodes", run.nodes},
                  {"gpus", run.replay.gpus.units() / Quantity::units_per_whole},
                  {"jobs", run.log.jobs.size()},
                  {"skipped_lines", run.log.skipped},
                  {"backfilled", run.replay.counters.backfilled},
                  {"stopped", run.replay.counters.requeued},
                  {"makespan", figures.makespan},
                  {"utilisation_percent", figures.utilisation},
                  {"idle_gpu_seconds", figures.idle_gpu_time},
                  {"lost_gpu_seconds", figures.lost_gpu_time},
                  {"borrowed_gpu_seconds", figures.borrowed_gpu_time},
                  {"finished", waits_json(figures.all)},
                  {"by_size", groups_json(figures.by_size, "gpu_range")},
                  {"by_queue", groups_json(figures.by_queue, "queue")},
                  {"never_started", stuck}};
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace accelsched::cli
