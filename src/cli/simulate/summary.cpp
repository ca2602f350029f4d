#include <algorithm>
#include <numeric>

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "../../io/text.hpp"
#include "study.hpp"

namespace accelsched::cli::simulate {
namespace {

constexpr double seconds_per_hour = 3600;

double percent_of(const sim::ByCause& parts, sim::WaitCause cause) {
  const double total = std::accumulate(parts.begin(), parts.end(), 0.0);
  return total > 0 ? 100 * parts[static_cast<std::size_t>(cause)] / total : 0;
}

std::string laid_out(const Rows& rows) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const auto& row : rows) {
    for (std::size_t at = 0; at < row.size(); ++at)
      widths[at] = std::max(widths[at], row[at].size());
  }
  std::string text = "\n";
  for (const auto& row : rows) {
    text += fmt::format("{:<{}}", row.front(), widths.front());
    for (std::size_t at = 1; at < row.size(); ++at)
      text += fmt::format("  {:>{}}", row[at], widths[at]);
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

std::string never_started(const Study& study, const Run& run) {
  constexpr std::size_t most = 10;
  const auto& stuck = run.replay.stuck;
  std::string text;
  for (std::size_t at = 1; at < std::min(stuck.size(), most); ++at)
    text += fmt::format("  {}: {}.\n", study.log.jobs[stuck[at].first].name, stuck[at].second);
  return stuck.size() > most ? text + "  --json lists the others.\n" : text;
}

/// One job's spells of waiting and its runs, in order of time.
std::string story_of(const Study& study, const Run& run, std::size_t position) {
  const io::LoggedJob& job = study.log.jobs[position];
  std::string text = fmt::format("Job {} asks for {} GPUs, and was submitted at {}.\n", job.name,
                                 to_string(job.gpus), for_people(study, job.submit));
  for (const auto& [stuck, why] : run.replay.stuck) {
    if (stuck == position) return fmt::format("{}It cannot start: {}.\n", text, why);
  }
  std::vector<std::pair<Time, std::string>> steps;
  for (const sim::Stint& stint : run.replay.stints) {
    if (stint.job != position) continue;
    steps.emplace_back(
        stint.start,
        fmt::format("runs for {}, and {}", for_people(detail::seconds_in(stint.end - stint.start)),
                    stint.finished ? "finishes" : "is stopped"));
  }
  for (const sim::WaitSpell& spell : run.replay.spells) {
    const std::string behind =
        spell.behind ? " (job " + study.log.jobs[*spell.behind].name + ')' : "";
    steps.emplace_back(
        spell.from,
        fmt::format("waits {}, {}: {}{}", for_people(detail::seconds_in(spell.until - spell.from)),
                    for_people(spell.cause), spell.reason, behind));
  }
  std::ranges::stable_sort(steps, {}, [](const auto& step) { return step.first; });
  for (const auto& [time, what] : steps)
    text += fmt::format("{:>19}  {}\n", for_people(study, time), what);
  if (job.started)
    text += fmt::format("It really waited {}.\n",
                        for_people(detail::seconds_in(*job.started - job.submit)));
  return text;
}

}  // namespace

std::string for_people(double seconds) {
  if (seconds < 100) return fmt::format("{:.0f} s", seconds);
  if (seconds < 6000) return fmt::format("{:.1f} min", seconds / 60);
  if (seconds < 48 * seconds_per_hour) return fmt::format("{:.1f} h", seconds / seconds_per_hour);
  return fmt::format("{:.1f} d", seconds / (24 * seconds_per_hour));
}

std::string for_people(const Study& study, Time time) {
  if (!study.log.has_dates) return detail::in_seconds(time.time_since_epoch()) + " s";
  return fmt::format(
      "{:%Y-%m-%d %H:%M:%S}",
      fmt::gmtime(std::chrono::floor<std::chrono::seconds>(time.time_since_epoch()).count()));
}

std::string_view for_people(sim::WaitCause cause) {
  switch (cause) {
    case sim::WaitCause::no_room: return "no room";
    case sim::WaitCause::booking: return "a booking";
    case sim::WaitCause::no_demand: return "no demand";
    default: return to_string(cause);
  }
}

std::string name_of(const Study& study, const Run& run) {
  std::string name = run.order + ", " + run.backfill;
  if (study.options.policies.size() > 1) name += ", " + run.policy;
  if (study.clusters.size() > 1)
    name += ", " + (study.options.clusters.empty()
                        ? std::to_string(study.clusters[run.cluster].size()) + " nodes"
                        : study.options.clusters[run.cluster]);
  return name;
}

std::vector<std::string> headlines(const Study& study, const Run& run) {
  const sim::ReplayFigures& figures = run.figures;
  const std::size_t jobs = study.log.jobs.size();
  std::vector<std::string> lines{
      fmt::format(
          "{} of {} jobs finished on {} nodes with {} GPUs: order {}, backfill {}, policy {}.",
          run.replay.counters.finished, jobs, study.clusters[run.cluster].size(),
          to_string(run.replay.gpus), run.order, run.backfill, run.policy),
      fmt::format(
          "Utilisation was {:.2f}% over {} from {}; {:.0f} GPU-hours were idle and {:.0f} lost.",
          figures.utilisation, for_people(figures.makespan), for_people(study, figures.from),
          figures.idle_gpu_time / seconds_per_hour, figures.lost_gpu_time / seconds_per_hour),
      fmt::format("{} starts were backfilled, and {} runs were stopped.",
                  run.replay.counters.backfilled, run.replay.counters.requeued)};
  if (study.period.from || study.period.until)
    lines.push_back(
        fmt::format("The waits are those of the {} jobs that were submitted in that window.",
                    figures.all.jobs));
  if (figures.borrowed_gpu_time > 0) {
    lines.push_back(fmt::format("Best-effort jobs borrowed {:.1f} GPU-hours on top of that.",
                                figures.borrowed_gpu_time / seconds_per_hour));
  }
  if (!run.replay.stuck.empty()) {
    const auto& [job, why] = run.replay.stuck.front();
    lines.push_back(fmt::format("{} jobs could not start. The first is {}: {}.",
                                run.replay.stuck.size(), study.log.jobs[job].name, why));
  }
  return lines;
}

Rows wait_rows(const sim::ReplayFigures& figures) {
  const bool has_observed = figures.observed.all.jobs > 0;
  Rows rows{{"", "Jobs", "Mean wait", "p95 wait", "Longest", "Completion", "Slowdown"}};
  if (has_observed) rows.front().insert(rows.front().end(), {"Observed mean", "Observed p95"});
  const auto add = [&](std::string label, const sim::WaitFigures& waits,
                       std::span<const sim::WaitFigures> observed) {
    rows.push_back({std::move(label), std::to_string(waits.jobs), for_people(waits.mean_wait),
                    for_people(waits.p95_wait), for_people(waits.longest_wait),
                    for_people(waits.mean_completion),
                    fmt::format("{:.2f}", waits.bounded_slowdown)});
    const auto real = std::ranges::find(observed, waits.group, &sim::WaitFigures::group);
    if (real != observed.end() && has_observed)
      rows.back().insert(rows.back().end(),
                         {for_people(real->mean_wait), for_people(real->p95_wait)});
  };
  add("all", figures.all, {&figures.observed.all, 1});
  for (const sim::WaitFigures& size : figures.by_size)
    add(size.group + " GPUs", size, figures.observed.by_size);
  for (const sim::WaitFigures& queue : figures.by_queue) {
    if (figures.by_queue.size() > 1)
      add(queue.group.empty() ? "no queue" : "queue " + queue.group, queue,
          figures.observed.by_queue);
  }
  return rows;
}

Rows cause_rows(const sim::ReplayFigures& figures) {
  using enum sim::WaitCause;
  Rows rows{{"Cause", "Of the waiting", "Of the idle GPU time"}};
  for (const sim::WaitCause cause : {no_room, fragmentation, quota, booking, no_demand}) {
    rows.push_back(
        {std::string(for_people(cause)),
         cause == no_demand ? "" : fmt::format("{:.0f}%", percent_of(figures.wait_by_cause, cause)),
         cause == no_room ? "" : fmt::format("{:.0f}%", percent_of(figures.idle_by_cause, cause))});
  }
  return rows;
}

Rows worst_rows(const Study& study, const Run& run) {
  Rows rows{{"Job", "Queue", "GPUs", "Submitted", "Wait"}};
  if (run.figures.observed.all.jobs > 0) rows.front().emplace_back("Observed");
  for (const auto& [position, wait] : run.figures.worst) {
    const io::LoggedJob& job = study.log.jobs[position];
    rows.push_back({job.name, job.queue, to_string(job.gpus), for_people(study, job.submit),
                    for_people(wait)});
    if (job.started)
      rows.back().push_back(for_people(detail::seconds_in(*job.started - job.submit)));
  }
  return rows;
}

Rows comparison_rows(const Study& study) {
  Rows rows{{"Run", "Mean wait", "p95 wait", "Longest", "Slowdown", "Utilisation", "GPU-hours lost",
             "Never start"}};
  const auto add = [&](std::string name, const sim::WaitFigures& waits) {
    rows.push_back({std::move(name), for_people(waits.mean_wait), for_people(waits.p95_wait),
                    for_people(waits.longest_wait), fmt::format("{:.2f}", waits.bounded_slowdown)});
  };
  if (const sim::WaitFigures& observed = study.runs.front().figures.observed.all; observed.jobs > 0)
    add("observed", observed);
  for (const Run& run : study.runs) {
    add(name_of(study, run), run.figures.all);
    rows.back().insert(rows.back().end(),
                       {fmt::format("{:.1f}%", run.figures.utilisation),
                        fmt::format("{:.0f}", run.figures.lost_gpu_time / seconds_per_hour),
                        std::to_string(run.replay.stuck.size())});
  }
  return rows;
}

std::string as_text(const Study& study) {
  constexpr std::size_t most_worst = 5;
  const Run& run = study.runs.front();
  if (study.asked) return story_of(study, run, *study.asked);
  const std::string notes = study.notes.empty() ? "" : '\n' + io::joined(study.notes, "\n") + '\n';
  if (study.options.compare) return laid_out(comparison_rows(study)).substr(1) + notes;
  Rows worst = worst_rows(study, run);
  worst.resize(std::min(worst.size(), 1 + most_worst));
  return io::joined(headlines(study, run), "\n") + '\n' + never_started(study, run) +
         laid_out(wait_rows(run.figures)) + laid_out(cause_rows(run.figures)) +
         (worst.size() > 1 ? laid_out(worst) : "") + notes;
}

}  // namespace accelsched::cli::simulate
