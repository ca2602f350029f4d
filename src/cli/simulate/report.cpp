#include "simulate_report.hpp"

#include <algorithm>
#include <filesystem>
#include <numeric>

#include <fmt/format.h>

#include "html.hpp"

namespace accelsched::cli {
namespace {

std::string chart(std::span<const sim::TimeSeries> series, double makespan,
                  std::string_view label) {
  const bool in_days = makespan > 5 * 86'400;
  const double length = makespan / (in_days ? 86'400 : 3600);
  std::vector<std::vector<html::Point>> lines;
  for (const sim::TimeSeries& each : series) {
    std::vector<html::Point>& line = lines.emplace_back();
    const double step = length / static_cast<double>(std::max<std::size_t>(each.values.size(), 1));
    for (const double value : each.values)
      line.push_back({(static_cast<double>(line.size()) + 0.5) * step, value});
  }
  return html::line_chart(lines, in_days ? "Days since the first job" : "Hours since the first job",
                          label);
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

}  // namespace

std::string simulate_report(const Simulation& run) {
  const sim::ReplayFigures& figures = run.figures;
  std::string body;
  for (const std::string& line : headlines(run)) body += "<p>" + html::escape(line) + "</p>\n";
  body += "<h2>Utilisation and the queue</h2>\n";
  body += chart({&figures.utilisation_over_time, 1}, figures.makespan, "GPUs allocated, %");
  body += chart({&figures.waiting_over_time, 1}, figures.makespan, "Jobs waiting");

  const std::vector<sim::TimeSeries> queues = main_queues(figures.shares_over_time);
  std::vector<std::string> names;
  names.reserve(queues.size());
  for (const sim::TimeSeries& queue : queues)
    names.push_back(queue.name.empty() ? "no queue" : queue.name);
  body += "<h2>Shares by queue</h2>\n" + html::legend(names) +
          chart(queues, figures.makespan, "GPUs held, %");
  body += "<h2>Waits</h2>\n" + html::table(wait_rows(figures));
  return html::page("Replay of " + std::filesystem::path{run.options.jobs}.filename().string(), {},
                    body);
}

}  // namespace accelsched::cli
