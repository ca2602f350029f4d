// How long a single `decide` can take on a large, full cluster with every feature on.

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include <benchmark/benchmark.h>

#include <accelsched/sim/random.hpp>

#include "hosts/timetable_host.hpp"
#include "stopwatch.hpp"

namespace accelsched::benchmarks {
namespace {

using namespace std::chrono_literals;

/// Nodes of 8 GPUs and two models, in racks of 20 and zones of 500, with a queue for every 50.
/// Every rate is in proportion to the number of nodes.
///
/// One `decide` fills the cluster and leaves a backlog. From `busy_from` on, jobs arrive a fifth
/// faster than it can serve them, nodes and devices fail, racks close in turn for maintenance, and
/// reservations begin. Halfway through, urgent jobs claim a tenth of the nodes at once.
class EventfulCluster {
 public:
  static constexpr Time busy_from{10s};
  static constexpr Time wave_at = busy_from + 40s;
  static constexpr Time busy_until = busy_from + 80s;

  explicit EventfulCluster(std::size_t nodes) : nodes_(nodes) {
    for (std::size_t at = 0; at < nodes; ++at) add_node(at);
    add_queues();
    add_jobs();
    add_failures();
    host_.at(busy_from, [this] { add_windows(); });
  }

  /// The processor time of each `decide` from `busy_from` on, with when it was called.
  std::vector<std::pair<double, Time>> run() {
    std::vector<std::pair<double, Time>> calls;
    while (host_.advance(busy_until)) {
      Decisions decisions;
      const double seconds = cpu_seconds_for([&] { decisions = scheduler().decide(host_.now); });
      if (host_.now >= busy_from) calls.emplace_back(seconds, host_.now);
      carry_out(decisions);
    }
    return calls;
  }

  Scheduler& scheduler() { return host_.scheduler; }

  /// How often each feature has acted, to show that it was at work.
  [[nodiscard]] const std::map<std::string, double>& tallies() const { return tallies_; }

 private:
  static constexpr std::size_t rack_size = 20;

  static SchedulerOptions options() {
    return {.preemption = {.for_priority = true, .for_guarantees = true},
            .levels = {"zone", "rack"},
            .repair_timeout = 10min,
            .lending = Lending{.estimator = MeasuringEstimator{.warm_up = {}}},
            .defrag = DemandDefrag{{.patience = 1min, .patience_power = 1, .interval = 1min}}};
  }

  Duration up_to(Duration most) {
    return Duration{random_.below(static_cast<std::size_t>(most.count()))};
  }
  bool one_in(std::size_t count) { return random_.below(count) == 0; }

  void add_node(std::size_t at) {
    nodes_[at] = scheduler().add_node({.name = std::to_string(at),
                                       .resources = {cpus(96), memory(1024_GiB)},
                                       .devices = gpus(8, at / 500 % 3 == 1 ? "H100" : "A100"),
                                       .labels = {{"host", std::to_string(at)},
                                                  {"rack", std::to_string(at / rack_size)},
                                                  {"zone", std::to_string(at / 500)}}});
  }

  /// The teams are guaranteed three quarters of the GPUs, and one in four has a limit.
  void add_queues() {
    for (std::size_t team = 0; team < nodes_.size() / 50; ++team) {
      QueueSpec queue{.name = std::to_string(team % 10) + '/' + std::to_string(team),
                      .weight = 1 + team % 2,
                      .guarantee = {resource("gpu", 300)}};
      if (team % 4 == 0) queue.limit = {resource("gpu", 450)};
      queues_.push_back(queue.name);
      scheduler().set_queue(std::move(queue));
    }
    scheduler().set_queue(
        {.name = "urgent", .guarantee = {resource("gpu", 8 * (nodes_.size() / 10))}});
  }

  static Request share_of_node(int gpu_count) {
    return {{cpus(8 * gpu_count), memory(64_GiB * gpu_count)}, gpu(gpu_count)};
  }

  /// A job asks for 5.6 GPUs on average.
  Gang some_gang(JobTerms& terms) {
    const std::size_t kind = random_.below(100);
    if (kind < 5) {
      terms.best_effort = true;
      return gang_of(1, {{cpus(1)}, gpu(0.25)});
    }
    if (kind < 90) {
      Request request = share_of_node(kind < 50 ? 1 : kind < 65 ? 2 : kind < 78 ? 4 : 8);
      if (one_in(20))
        request.labels = {label("host", std::to_string(random_.below(nodes_.size())))};
      return gang_of(1, std::move(request));
    }
    Gang gang = gang_of(kind < 96 ? 2 : kind < 99 ? 4 : 16, share_of_node(8));
    gang.one_gpu_model = true;
    if (kind < 92) gang.roles[0].max_count = 6;
    if (kind >= 96) gang.required_level = "rack";
    if (one_in(2)) terms.on_failure = OnFailure::repair;
    return gang;
  }

  void add_job(Time time, Duration runs_for) {
    JobTerms terms{.queue = random_.one_of(queues_), .priority = one_in(10) ? 1 : 0};
    if (!one_in(10)) terms.limit = runs_for * (1 + random_.below(3));
    if (one_in(2)) terms.checkpoint_interval = 10min;
    terms.preemptible = !one_in(20);
    Gang gang = some_gang(terms);
    host_.submit_at(time, std::move(gang), std::move(terms), runs_for);
  }

  void add_jobs() {
    const std::size_t nodes = nodes_.size();
    for (std::size_t job = 0; job < nodes * 8 / 5; ++job) add_job({}, 10s + up_to(4h));
    for (std::size_t job = 0; job < nodes / 54; ++job)
      add_job(busy_from + up_to(busy_until - busy_from), 1min + up_to(4h));
    for (std::size_t job = 0; job < nodes / 10; ++job) {
      host_.submit_at(wave_at, gang_of(1, share_of_node(8)),
                      {.queue = "urgent", .priority = 10, .limit = 1h}, 5min + up_to(30min));
    }
  }

  /// One node in 500 is lost for 30 s, and as many lose a GPU.
  void add_failures() {
    for (std::size_t first = 0; first + 500 <= nodes_.size(); first += 500) {
      const std::size_t at = first + random_.below(499);
      const Time time = busy_from + 1s + up_to(busy_until - busy_from);
      host_.at(time, [this, at] { scheduler().lose_node(host_.now, nodes_[at]); });
      host_.at(time + 30s, [this, at] { add_node(at); });
      host_.at(busy_from + up_to(busy_until - busy_from),
               [this, at] { scheduler().fail_device(host_.now, nodes_[at + 1], 0); });
    }
  }

  /// Announces a day of maintenance, rack by rack, and reserves one rack in ten for an hour.
  void add_windows() {
    const std::size_t racks = nodes_.size() / rack_size;
    for (std::size_t rack = 0; rack < racks; ++rack) {
      const auto first = nodes_.begin() + static_cast<std::ptrdiff_t>(rack * rack_size);
      const std::vector<NodeId> nodes{first, first + rack_size};
      const Time start = busy_from + 30s + Duration{24h} / racks * rack;
      host_.schedule_maintenance({.nodes = nodes, .start = start, .end = start + 10min});
      if (rack < racks / 2 || rack % 5 != 0) continue;  // so as not to meet its maintenance
      const Time from = busy_from + up_to(busy_until - busy_from);
      host_.reserve({.queue = random_.one_of(queues_),
                     .nodes = nodes,
                     .start = from,
                     .end = from + 1h,
                     .lends = true});
    }
  }

  void carry_out(const Decisions& decisions) {
    host_.carry_out(decisions);
    for (const Start& start : decisions.starts) {
      if (start.joins) ++tallies_["joins"];
      if (start.revocable) ++tallies_["loans"];
      if (start.joins || start.revocable) continue;
      if (one_in(100)) fail_later(start.run);
      if (one_in(20)) idle_for_a_while(start);
    }
    for (const Reclaim& reclaim : decisions.reclaims) {
      ++tallies_["for_" + std::string(to_string(reclaim.cause))];
      // A job uses most of its notice, and one in ten has to be stopped.
      if (one_in(10)) continue;
      host_.at(std::max(host_.now + 1s, reclaim.deadline - up_to(20s)),
               [this, id = reclaim.id] { scheduler().vacated(host_.now, id); });
    }
  }

  void fail_later(RunId run) {
    host_.at(host_.now + 1s + up_to(20min), [this, run] { scheduler().failed(host_.now, run); });
  }

  /// The run's first member uses little of its GPUs, and later all of them.
  void idle_for_a_while(const Start& start) {
    Time time = host_.now;
    for (const double used : {0.3, 1.0}) {
      UseSample sample;
      for (const std::size_t device : start.members.front().placement.devices())
        sample.devices.push_back({device, used});
      host_.at(time += 1s + up_to(10min), [this, member = start.allocations.front(), sample] {
        scheduler().report_use(host_.now, member, sample);
      });
    }
  }

  TimetableHost host_{options(), Fair{.half_life = 24h}};
  sim::Random random_{1};
  std::vector<NodeId> nodes_;
  std::vector<std::string> queues_;
  std::map<std::string, double> tallies_;
};

void decide_latency(benchmark::State& state) {
  for ([[maybe_unused]] auto _ : state) {
    EventfulCluster cluster{static_cast<std::size_t>(state.range(0))};
    std::vector<std::pair<double, Time>> calls = cluster.run();
    std::sort(calls.begin(), calls.end());
    const auto is_wave = [](const auto& call) { return call.second == EventfulCluster::wave_at; };
    const Cluster& ledger = cluster.scheduler().cluster();
    state.counters["decides"] = static_cast<double>(calls.size());
    state.counters["median_ms"] = 1e3 * calls[calls.size() / 2].first;
    state.counters["p99_ms"] = 1e3 * calls[calls.size() * 99 / 100].first;
    state.counters["longest_ms"] = 1e3 * calls.back().first;
    state.counters["wave_ms"] = 1e3 * std::find_if(calls.rbegin(), calls.rend(), is_wave)->first;
    state.counters["waiting"] = static_cast<double>(cluster.scheduler().counters().waiting);
    state.counters["full_pct"] =
        100 * ledger.allocated().gpus().to_double() / ledger.capacity().gpus().to_double();
    for (const auto& [name, count] : cluster.tallies()) state.counters[name] = count;
  }
}

BENCHMARK(decide_latency)->Arg(1'000)->Arg(10'000)->Iterations(1)->Unit(benchmark::kSecond);

}  // namespace
}  // namespace accelsched::benchmarks
