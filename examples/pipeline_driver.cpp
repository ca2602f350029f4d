// A small Spark-like driver. It runs ETL, barrier training and fractional inference on worker
// threads, once on executors that are held throughout and once on executors that follow the stages.
//
// The work is real (it fits y = 3x), but tiny, so each task also sleeps. No GPU is touched.

#include <array>
#include <barrier>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <functional>
#include <mutex>
#include <numeric>
#include <thread>
#include <vector>

#include <accelsched/stage/graph.hpp>
#include <accelsched/stage/stage_scheduler.hpp>

using namespace accelsched;
using namespace std::chrono_literals;

namespace {

constexpr std::size_t partitions = 32;
constexpr std::size_t trainers = 4;
constexpr std::size_t batches = 8;

/// What the tasks compute. They share memory, where real ones would share storage.
class Pipeline {
 public:
  void extract(const Launch& task) {
    xs_.at(task.task.index) = 1.0 + task.task.index % 4;
    std::this_thread::sleep_for(100ms);
  }

  void train(const Launch& task) {
    const Rank& rank = task.barrier->ranks.at(task.task.index);
    double slope = 0;
    for (int step = 0; step < 40; ++step) {
      gradients_.at(rank.rank) = 0;
      for (std::size_t part = rank.rank; part < partitions; part += rank.size) {
        gradients_.at(rank.rank) += (slope - 3) * xs_.at(part) * xs_.at(part) / partitions;
      }
      all_there_.arrive_and_wait();
      slope -= 0.1 * std::accumulate(gradients_.begin(), gradients_.end(), 0.0);
      all_there_.arrive_and_wait();
    }
    if (rank.rank == 0) slope_ = slope;
    std::this_thread::sleep_for(150ms);
  }

  void infer(const Launch& task) {
    predictions_.at(task.task.index) = slope_ * task.task.index;
    std::this_thread::sleep_for(100ms);
  }

  [[nodiscard]] double checksum() const {
    return std::accumulate(predictions_.begin(), predictions_.end(), 0.0);
  }

 private:
  std::array<double, partitions> xs_{};
  std::array<double, trainers> gradients_{};
  std::barrier<> all_there_{trainers};
  double slope_ = 0;
  std::array<double, batches> predictions_{};
};

/// Runs each task on a thread, and hands the driver those that have finished.
class Workers {
 public:
  void start(const Launch& launch, std::function<void(const Launch&)> work) {
    threads_.emplace_back([this, launch, work = std::move(work)] {
      work(launch);
      const std::scoped_lock lock{mutex_};
      finished_.push_back(launch.task);
      has_news_.notify_one();
    });
  }

  std::vector<TaskId> wait(Duration at_most) {
    std::unique_lock lock{mutex_};
    has_news_.wait_for(lock, at_most, [this] { return !finished_.empty(); });
    return std::exchange(finished_, {});
  }

 private:
  std::mutex mutex_;
  std::condition_variable has_news_;
  std::vector<TaskId> finished_;
  std::vector<std::jthread> threads_;  // last, so that they are joined first
};

struct Outcomes {
  std::array<double, 3> gpu_seconds{};
  double checksum = 0;
};

Outcomes run(const StageSchedulerOptions& options, const std::optional<Request>& etl_executor) {
  const auto task = [](Quantity gpu_share) {
    return ResourceProfile{.task = {.resources = {cpus(1)}, .devices = gpu(gpu_share)}};
  };
  const StageGraph graph = graph_of({
      {.name = "etl", .tasks = partitions, .profile = {{etl_executor}}, .keeps_output = false},
      {.name = "train",
       .tasks = trainers,
       .profile = task(1),
       .after = {"etl"},
       .barrier = true,
       .keeps_output = false},
      {.name = "infer", .tasks = batches, .profile = task(0.25), .after = {"train"}},
  });
  const std::array steps{&Pipeline::extract, &Pipeline::train, &Pipeline::infer};
  const auto clock = [] {
    return Time{std::chrono::floor<Duration>(std::chrono::steady_clock::now().time_since_epoch())};
  };

  Pipeline pipeline;
  Workers workers;
  Outcomes outcomes;
  StageScheduler scheduler{options};
  Time now = clock();
  scheduler.submit_graph(now, graph);
  for (std::size_t stage = 0, executors = 0;;) {
    const StageDecisions decisions = scheduler.decide(now);
    if ((stage += decisions.ends.size()) == steps.size()) break;
    for (const Launch& launch : decisions.launches) {
      workers.start(launch, std::bind_front(steps.at(stage), &pipeline));
    }
    // A real driver would ask its cluster manager here. This one gets what it wants at once.
    for (const ExecutorDemand& demand : decisions.demands) {
      for (std::size_t added = 0; added < demand.missing; ++added) {
        scheduler.add_executor(now, {.name = std::to_string(++executors), .fleet = demand.fleet});
      }
    }
    if (!decisions.demands.empty()) continue;

    const std::vector<TaskId> finished = workers.wait(decisions.next_call.value_or(now + 1s) - now);
    const Time before = std::exchange(now, clock());
    const std::chrono::duration<double> waited = now - before;
    outcomes.gpu_seconds.at(stage) +=
        scheduler.executors().capacity().gpus().to_double() * waited.count();
    for (const TaskId done : finished) scheduler.finished(now, done);
  }
  outcomes.checksum = pipeline.checksum();
  return outcomes;
}

}  // namespace

int main() {
  const ResourceProfile with_gpu{.executor = Request{.resources = {cpus(4)}, .devices = gpu(1)}};
  const Outcomes upfront = run({.profile = with_gpu, .supply = UpfrontAllocation{4}}, {});
  const Outcomes staged = run(
      {.profile = with_gpu, .supply = DynamicAllocation{.max_executors = 4, .idle_timeout = 0s}},
      Request{.resources = {cpus(4)}});

  std::printf("GPU-seconds held  upfront  by stage\n");
  const std::array names{"etl", "train", "infer"};
  for (std::size_t stage = 0; stage < names.size(); ++stage) {
    std::printf("%-16s %8.2f %9.2f\n", names.at(stage), upfront.gpu_seconds.at(stage),
                staged.gpu_seconds.at(stage));
  }
  std::printf("%-16s %8.2f %9.2f\n", "result", upfront.checksum, staged.checksum);
}
