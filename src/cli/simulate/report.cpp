#include <algorithm>
#include <filesystem>
#include <numeric>

#include <fmt/format.h>

#include "../charts.hpp"
#include "../html.hpp"
#include "study.hpp"

namespace accelsched::cli::simulate {
namespace {

using Lines = std::vector<std::vector<html::Point>>;

/// There are only so many colours.
constexpr std::size_t most_runs_drawn = 6;

std::string paragraphs(const std::vector<std::string>& sentences) {
  std::string markup;
  for (const std::string& sentence : sentences) markup += "<p>" + html::escape(sentence) + "</p>\n";
  return markup;
}

std::vector<html::Point> over_time(const Study& study, const sim::ReplayFigures& figures,
                                   const sim::TimeSeries& series) {
  const Time origin = study.log.has_dates ? Time{} : study.first_submission;
  const double step =
      figures.makespan / static_cast<double>(std::max<std::size_t>(series.values.size(), 1));
  std::vector<html::Point> line;
  line.reserve(series.values.size());
  for (const double value : series.values)
    line.push_back({detail::seconds_in(figures.from - origin) +
                        (static_cast<double>(line.size()) + 0.5) * step,
                    value});
  return line;
}

std::string time_chart(const Study& study, const Lines& lines, std::string_view label,
                       bool is_stacked = false) {
  const bool has_dates = study.log.has_dates;
  return html::line_chart(lines, has_dates ? "Date" : "Time since the first job", label,
                          {.x = has_dates ? html::Scale::dates : html::Scale::durations,
                           .from_zero = true,
                           .is_stacked = is_stacked});
}

std::vector<html::Point> distribution_of(const sim::WaitFigures& waits) {
  std::vector<html::Point> line;
  line.reserve(waits.percentiles.size());
  for (const double wait : waits.percentiles)
    line.push_back({wait, static_cast<double>(line.size())});
  return line;
}

/// With the best runs, if there are too many to draw.
std::string curves(const Study& study) {
  std::vector<const Run*> runs;
  runs.reserve(study.runs.size());
  for (const Run& run : study.runs) runs.push_back(&run);
  std::string markup = "<h2>Utilisation, the queue and the waits</h2>\n";
  if (runs.size() > most_runs_drawn) {
    const auto mean_wait = [](const Run* run) { return run->figures.all.mean_wait; };
    std::ranges::stable_sort(runs.begin() + 1, runs.end(), {}, mean_wait);
    runs.resize(most_runs_drawn);
    markup += paragraphs({"The first run, and the five others with the shortest mean wait."});
  }
  std::vector<std::string> names;
  Lines allocated;
  Lines waiting;
  Lines waits;
  for (const Run* run : runs) {
    names.push_back(study.options.compare ? name_of(study, *run) : "simulated");
    allocated.push_back(over_time(study, run->figures, run->figures.utilisation_over_time));
    waiting.push_back(over_time(study, run->figures, run->figures.waiting_over_time));
    waits.push_back(distribution_of(run->figures.all));
  }
  if (const sim::WaitFigures& observed = study.runs.front().figures.observed.all;
      observed.jobs > 0) {
    names.emplace_back("observed (waits only)");
    waits.push_back(distribution_of(observed));
  }
  return markup + (names.size() > 1 ? html::legend(names) : "") +
         time_chart(study, allocated, "GPUs allocated, %") +
         time_chart(study, waiting, "Jobs waiting") +
         html::line_chart(waits, "Wait", "Jobs that waited no longer, %",
                          {.x = html::Scale::log_durations, .from_zero = true});
}

/// Keeps as many queues as there are colours: the heaviest users, and then all others as one.
std::vector<sim::TimeSeries> main_queues(std::vector<sim::TimeSeries> queues) {
  constexpr std::size_t most = 7;
  const auto use = [](const sim::TimeSeries& queue) {
    return std::accumulate(queue.values.begin(), queue.values.end(), 0.0);
  };
  std::stable_sort(queues.begin(), queues.end(),
                   [&](const auto& a, const auto& b) { return use(a) > use(b); });
  for (; queues.size() > most; queues.pop_back()) {
    sim::TimeSeries& others = queues[most - 1];
    others.name = "all others";
    std::transform(others.values.begin(), others.values.end(), queues.back().values.begin(),
                   others.values.begin(), std::plus{});
  }
  return queues;
}

std::string details(const Study& study, const Run& run) {
  std::vector<std::string> names;
  Lines shares;
  for (const sim::TimeSeries& queue : main_queues(run.figures.shares_over_time)) {
    names.push_back(queue.name.empty() ? "no queue" : queue.name);
    shares.push_back(over_time(study, run.figures, queue));
  }
  std::string markup = "<h2>Shares by queue</h2>\n" + html::legend(names) +
                       time_chart(study, shares, "GPUs held, %", true) + "<h2>Waits</h2>\n" +
                       html::table(wait_rows(run.figures)) + "<h2>Causes</h2>\n" +
                       html::table(cause_rows(run.figures));
  if (run.figures.worst.empty()) return markup;
  return markup + "<h2>The longest waits</h2>\n" + html::table(worst_rows(study, run));
}

}  // namespace

std::string as_report(const Study& study) {
  const bool compares = study.options.compare;
  std::string body = compares ? html::table(comparison_rows(study))
                              : paragraphs(headlines(study, study.runs.front()));
  body += paragraphs(study.notes) + curves(study);
  if (compares) body += "<h2>Each run</h2>\n";
  for (const Run& run : study.runs) {
    body += compares ? fmt::format("<details><summary>{}</summary>\n{}{}</details>\n",
                                   html::escape(name_of(study, run)),
                                   paragraphs(headlines(study, run)), details(study, run))
                     : details(study, run);
  }
  return html::page("Replay of " + std::filesystem::path{study.options.jobs}.filename().string(),
                    {}, body);
}

}  // namespace accelsched::cli::simulate
