#pragma once

// The standard cases, timed. Nothing here needs Google Benchmark.

#include <algorithm>
#include <chrono>
#include <numeric>
#include <vector>

#include <accelsched/sim/churn.hpp>

namespace accelsched::bench {

/// The timings and the outcome of one case.
struct Measurement {
  /// What each arrival took: departures, the decision, and the commit or the refusal.
  std::vector<float> seconds{};
  /// The percentage of the GPUs allocated: at the end of a fill, and on average under churn.
  double allocated_percent = 0;
  /// A hash of the decisions, which is equal if two runs made the same ones.
  std::uint64_t fingerprint = 0;

  /// The time of all arrivals together.
  [[nodiscard]] double total_seconds() const {
    return std::accumulate(seconds.begin(), seconds.end(), 0.0);
  }
  /// The mean time of an arrival; zero if there was none.
  [[nodiscard]] double mean_seconds() const {
    return seconds.empty() ? 0 : total_seconds() / static_cast<double>(seconds.size());
  }
  /// The 99th percentile of the time of an arrival; zero if there was none.
  [[nodiscard]] double p99_seconds() const {
    if (seconds.empty()) return 0;
    std::vector<float> sorted = seconds;
    const auto p99 = sorted.begin() + static_cast<std::ptrdiff_t>(sorted.size() * 99 / 100);
    std::nth_element(sorted.begin(), p99, sorted.end());
    return *p99;
  }
};

/// One policy on one cluster, fed with tasks drawn at random from a workload.
template <Policy Chooser>
class Trial {
 public:
  /// The workload must outlive the trial. Its nodes are repeated or thinned out to `nodes`.
  Trial(const sim::Workload& workload, std::size_t nodes, Chooser policy,
        const sim::ChurnOptions& options)
      : churn_(sim::scale_nodes(workload.nodes, nodes), std::move(policy), options),
        random_(~options.seed) {
    draw_from(workload);
  }

  /// Changes the mix of requests from now on. Throws `InvalidInput` if no task asks for a GPU.
  void draw_from(const sim::Workload& workload) {
    if (!sim::asks_for_gpus(workload)) throw InvalidInput("no task in the workload asks for a GPU");
    tasks_ = &workload.tasks;
  }

  /// Times the arrivals from an empty cluster until the load is reached.
  Measurement fill() {
    Measurement measured;
    while (!churn_.is_steady()) {
      measured.allocated_percent = churn_.allocated_percent();
      arrive(draw(), measured);
    }
    return measured;
  }

  /// The number of tasks present. So many more arrivals replace most of them.
  [[nodiscard]] std::size_t turnover() const { return churn_.tasks_present(); }

  /// Times so many arrivals, while other tasks leave to keep the load steady.
  Measurement churn(std::size_t arrivals) {
    return steadily(arrivals, [&]() -> const Request& { return draw(); });
  }

  /// As `churn`, but no two requests have the same shape.
  Measurement all_different(std::size_t arrivals) {
    return steadily(arrivals, [&] {
      Request request = draw();
      request.resources += {cpus(Quantity::from_units(++variants_))};
      return request;
    });
  }

 private:
  const Request& draw() { return random_.one_of(*tasks_).request; }

  template <class Next>
  Measurement steadily(std::size_t arrivals, Next next) {
    Measurement measured;
    measured.seconds.reserve(arrivals);
    for (std::size_t arrival = 0; arrival < arrivals; ++arrival) {
      arrive(next(), measured);
      measured.allocated_percent += churn_.allocated_percent() / static_cast<double>(arrivals);
    }
    return measured;
  }

  void arrive(const Request& request, Measurement& measured) {
    const auto start = std::chrono::steady_clock::now();
    const Outcome<Placement> placed = churn_.arrive(request);
    const std::chrono::duration<float> taken = std::chrono::steady_clock::now() - start;
    measured.seconds.push_back(taken.count());
    detail::Hasher decision;
    if (placed) decision.add(std::uint64_t{placed->node.slot}).add(placed->devices().bits());
    measured.fingerprint = decision.add(measured.fingerprint).value();
  }

  sim::Churn<Chooser> churn_;
  sim::Random random_;
  const std::vector<io::Task>* tasks_ = nullptr;
  std::int64_t variants_ = 0;
};

}  // namespace accelsched::bench
