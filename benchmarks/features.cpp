// What an everyday feature of the scheduler costs, as a multiple of a plain twin in the same run.

#include <array>
#include <string>
#include <vector>

#include <benchmark/benchmark.h>

#include <accelsched/sim/random.hpp>

#include "hosts/timetable_host.hpp"
#include "stopwatch.hpp"

namespace accelsched::benchmarks {
namespace {

using namespace std::chrono_literals;

/// Builds a scheduler of some size, and runs it to the end. Returns how many runs it started.
using Scenario = std::uint64_t (*)(std::size_t size);

Time second(std::size_t count) { return Time{std::chrono::seconds{count}}; }

std::vector<NodeId> add_labelled_nodes(TimetableHost& host, std::size_t count) {
  std::vector<NodeId> nodes(count);
  for (std::size_t at = 0; at < count; ++at) {
    nodes[at] = host.scheduler.add_node({.name = std::to_string(at),
                                         .resources = {cpus(96), memory(1024_GiB)},
                                         .devices = gpus(8),
                                         .labels = {{"host", std::to_string(at)}}});
  }
  return nodes;
}

/// Runs ten jobs a node, which arrive at twice the rate that the nodes can serve. The jobs are the
/// same in every scenario, but for what `vary(request, terms, random)` changes.
template <class Vary>
std::uint64_t run_stream(TimetableHost& host, std::size_t nodes, Vary vary) {
  constexpr std::array sizes{1, 1, 1, 2, 2, 4, 8};
  sim::Random random{1};
  sim::Random for_variations{2};
  const std::size_t mean_gap_ms = std::size_t{3} * 3'600'000 / (16 * nodes);
  Time now{};
  for (std::size_t job = 0; job < 10 * nodes; ++job) {
    const int size = random.one_of(sizes);
    const Duration runs_for = std::chrono::seconds{600 + random.below(6000)};
    now += Duration{random.below(2 * mean_gap_ms + 1)};
    Request request{{cpus(4 * size)}, gpu(size)};
    JobTerms terms{.limit = runs_for * (1 + random.below(3))};
    vary(request, terms, for_variations);
    host.submit_at(now, gang_of(1, std::move(request)), std::move(terms), runs_for);
  }
  host.run_until(Time{24h * 365});
  return host.scheduler.counters().started;
}

std::uint64_t run_stream(TimetableHost& host, std::size_t nodes) {
  return run_stream(host, nodes, [](Request&, JobTerms&, sim::Random&) {});
}

std::uint64_t run_stream_in(const std::vector<std::string>& queues, TimetableHost& host,
                            std::size_t nodes) {
  return run_stream(host, nodes, [&](Request&, JobTerms& terms, sim::Random& random) {
    terms.queue = random.one_of(queues);
  });
}

std::uint64_t plain_stream(std::size_t nodes) {
  TimetableHost host;
  add_labelled_nodes(host, nodes);
  return run_stream(host, nodes);
}

/// One job in five names its host.
std::uint64_t pinned_hosts(std::size_t nodes) {
  TimetableHost host;
  add_labelled_nodes(host, nodes);
  return run_stream(host, nodes, [&](Request& request, JobTerms&, sim::Random& random) {
    if (random.below(5) == 0) request.labels = {label("host", std::to_string(random.below(nodes)))};
  });
}

/// Every four nodes are guaranteed to a queue, which preempts for them.
std::uint64_t guarantees(std::size_t nodes) {
  TimetableHost host{{.preemption = {.for_guarantees = true}}, Fair{}};
  add_labelled_nodes(host, nodes);
  std::vector<std::string> queues;
  for (std::size_t team = 0; team < nodes / 4; ++team) {
    queues.push_back(std::to_string(team % 10) + '/' + std::to_string(team));
    host.scheduler.set_queue({.name = queues.back(), .guarantee = {resource("gpu", 32)}});
  }
  return run_stream_in(queues, host, nodes);
}

/// Each node in turn closes for ten minutes.
std::uint64_t rolling_maintenance(std::size_t nodes) {
  TimetableHost host;
  const std::vector<NodeId> ids = add_labelled_nodes(host, nodes);
  for (std::size_t at = 0; at < nodes; ++at) {
    const Time start = second(3000 + at * 20'000 / nodes);
    host.schedule_maintenance({.nodes = {ids[at]}, .start = start, .end = start + 600s});
  }
  return run_stream(host, nodes);
}

/// Half of the nodes are reserved, in pairs, for one of ten queues at some time.
std::uint64_t reservations(std::size_t nodes) {
  TimetableHost host;
  const std::vector<NodeId> ids = add_labelled_nodes(host, nodes);
  std::vector<std::string> queues;
  while (queues.size() < 10) {
    queues.push_back(std::to_string(queues.size()));
    host.scheduler.set_queue({.name = queues.back()});
  }
  for (std::size_t pair = 0; pair < nodes / 4; ++pair) {
    const Time start = second(pair % 7 * 2000);
    host.reserve({.queue = queues[pair % 10],
                  .nodes = {ids[4 * pair], ids[4 * pair + 1]},
                  .start = start,
                  .end = start + 8000s});
  }
  return run_stream_in(queues, host, nodes);
}

std::uint64_t conservative_backfill(std::size_t nodes) {
  TimetableHost host{{.backfill = Backfill::conservative()}};
  add_labelled_nodes(host, nodes);
  return run_stream(host, nodes);
}

/// One `decide` must clear half of a full cluster.
std::uint64_t urgent_wave(std::size_t nodes) {
  TimetableHost host{{.preemption = {.for_priority = true}}, ByPriority{}};
  add_labelled_nodes(host, nodes);
  for (std::size_t job = 0; job < 8 * nodes; ++job)
    host.submit_at({}, gang_of(1, {{cpus(4)}, gpu(1)}), {}, std::nullopt);
  for (std::size_t job = 0; job < nodes / 2; ++job)
    host.submit_at(second(100), gang_of(1, {.devices = gpu(8)}), {.priority = 5}, std::nullopt);
  host.run_until(second(1000));
  return host.scheduler.counters().started;
}

/// 150 events on 5,000 full nodes, while at least 500 gangs of so many shapes wait.
std::uint64_t gang_shapes(std::size_t shapes) {
  constexpr std::size_t nodes = 5000;
  TimetableHost host;
  add_labelled_nodes(host, nodes);
  for (std::size_t job = 0; job < nodes; ++job) {
    host.submit_at({}, gang_of(1, {.devices = gpu(8)}),
                   {.limit = std::chrono::seconds{100'000 + job}},
                   job < 50 ? std::optional{std::chrono::seconds{201 + job}} : std::nullopt);
  }
  for (std::size_t job = 0; job < 600; ++job) {
    const Request member{{memory(1_GiB * static_cast<int>(1 + job % shapes))}, gpu(8)};
    host.submit_at(second(std::max<std::size_t>(job, 500) - 400), gang_of(2, member),
                   {.limit = 200'000s}, std::nullopt);
  }
  host.run_until(second(1000));
  return host.scheduler.counters().started;
}

/// Each side's time is the least of its turns, and includes setting its scheduler up.
void feature_cost(benchmark::State& state, Scenario scenario, std::size_t size, Scenario twin,
                  std::size_t twin_size) {
  double seconds = 1e9;
  double twin_seconds = 1e9;
  std::uint64_t starts = 0;
  for ([[maybe_unused]] auto _ : state) {
    twin_seconds = std::min(twin_seconds, cpu_seconds_for([&] { twin(twin_size); }));
    seconds = std::min(seconds, cpu_seconds_for([&] { starts = scenario(size); }));
  }
  state.counters["ms"] = 1e3 * seconds;
  state.counters["twin_ms"] = 1e3 * twin_seconds;
  state.counters["ratio"] = seconds / twin_seconds;
  state.counters["starts"] = static_cast<double>(starts);
}

void in_three_turns(benchmark::internal::Benchmark* each) {
  each->Iterations(3)->Unit(benchmark::kSecond);
}

BENCHMARK_CAPTURE(feature_cost, pinned_hosts, pinned_hosts, 500, plain_stream, 500)
    ->Apply(in_three_turns);
BENCHMARK_CAPTURE(feature_cost, guarantees, guarantees, 600, plain_stream, 600)
    ->Apply(in_three_turns);
BENCHMARK_CAPTURE(feature_cost, rolling_maintenance, rolling_maintenance, 600, plain_stream, 600)
    ->Apply(in_three_turns);
BENCHMARK_CAPTURE(feature_cost, reservations, reservations, 600, plain_stream, 600)
    ->Apply(in_three_turns);
BENCHMARK_CAPTURE(feature_cost, conservative, conservative_backfill, 100, plain_stream, 100)
    ->Apply(in_three_turns);
BENCHMARK_CAPTURE(feature_cost, urgent_wave, urgent_wave, 2000, urgent_wave, 500)
    ->Apply(in_three_turns);
BENCHMARK_CAPTURE(feature_cost, gang_shapes, gang_shapes, 300, gang_shapes, 30)
    ->Apply(in_three_turns);

}  // namespace
}  // namespace accelsched::benchmarks
