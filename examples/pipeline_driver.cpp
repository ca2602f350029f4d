// A small Spark-like driver. It runs ETL, barrier training and fractional inference on worker
// threads: on executors that are held throughout, on executors that follow the stages, and then
// with a straggler and an executor that dies with its shuffle output.
//
// The work is real (it fits y = 3x), but tiny, so each task also sleeps. No GPU is touched.

#include <array>
#include <barrier>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <map>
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

/// One ETL task's output, and where it is.
struct Block {
  TaskId writer{};
  ExecutorId executor{};
  double x = 0;
};

/// How a task has ended.
struct Report {
  TaskId task{};
  std::optional<Block> written{};
  std::optional<Block> unreachable{};
};

/// What the tasks compute. They share memory, where real ones would talk over the network.
class Pipeline {
 public:
  explicit Pipeline(bool has_mishaps) : has_mishaps_(has_mishaps) {}

  Report run(const Launch& launch, const std::stop_token& killed) {
    if (launch.stage_name == "etl") return extract(launch, killed);
    return launch.stage_name == "train" ? train(launch) : infer(launch);
  }

  /// Only the driver calls this, for the attempt that has won.
  void publish(const Block& block) {
    const std::scoped_lock lock{mutex_};
    blocks_.at(block.writer.index) = block;
  }

  /// The driver is not told. It finds out when a fetch fails.
  void crash_an_executor() {
    const std::scoped_lock lock{mutex_};
    dead_ = blocks_.front().executor;
  }

  [[nodiscard]] double checksum() const {
    return std::accumulate(predictions_.begin(), predictions_.end(), 0.0);
  }

 private:
  [[nodiscard]] Report extract(const Launch& launch, const std::stop_token& killed) const {
    const bool hangs = has_mishaps_ && launch.task.index == 7 && launch.task.attempt == 1;
    do {
      std::this_thread::sleep_for(100ms);
    } while (hangs && !killed.stop_requested());
    return {launch.task, Block{launch.task, launch.executor, 1.0 + launch.task.index % 4}};
  }

  Report train(const Launch& launch) {
    std::unique_lock lock{mutex_};
    const std::array blocks = blocks_;
    for (const Block& block : blocks) {
      if (block.executor == dead_) return {.task = launch.task, .unreachable = block};
    }
    lock.unlock();
    const Rank& rank = launch.barrier->ranks.at(launch.task.index);
    double slope = 0;
    for (int step = 0; step < 40; ++step) {
      gradients_.at(rank.rank) = 0;
      for (std::size_t part = rank.rank; part < partitions; part += rank.size) {
        gradients_.at(rank.rank) +=
            (slope - 3) * blocks.at(part).x * blocks.at(part).x / partitions;
      }
      all_there_.arrive_and_wait();
      slope -= 0.1 * std::accumulate(gradients_.begin(), gradients_.end(), 0.0);
      all_there_.arrive_and_wait();
    }
    if (rank.rank == 0) slope_ = slope;
    std::this_thread::sleep_for(150ms);
    return {launch.task};
  }

  Report infer(const Launch& launch) {
    std::this_thread::sleep_for(100ms);
    const std::scoped_lock lock{mutex_};
    predictions_.at(launch.task.index) = slope_ * launch.task.index;
    return {launch.task};
  }

  bool has_mishaps_;
  std::mutex mutex_;
  std::array<Block, partitions> blocks_{};
  std::optional<ExecutorId> dead_;
  std::array<double, trainers> gradients_{};
  std::barrier<> all_there_{trainers};
  double slope_ = 0;
  std::array<double, batches> predictions_{};
};

/// Runs each task on a thread, and hands the driver their reports.
class Workers {
 public:
  void start(const Launch& launch, Pipeline& pipeline) {
    threads_[launch.task] = std::jthread{[this, launch, &pipeline](const std::stop_token& killed) {
      const Report report = pipeline.run(launch, killed);
      const std::scoped_lock lock{mutex_};
      reports_.push_back(report);
      has_news_.notify_one();
    }};
  }

  /// Returns once the thread has ended.
  void kill(TaskId task) { threads_.erase(task); }

  void kill_all() { threads_.clear(); }

  std::vector<Report> wait(Duration at_most) {
    std::unique_lock lock{mutex_};
    has_news_.wait_for(lock, at_most, [this] { return !reports_.empty(); });
    return std::exchange(reports_, {});
  }

 private:
  std::mutex mutex_;
  std::condition_variable has_news_;
  std::vector<Report> reports_;
  std::map<TaskId, std::jthread> threads_;  // last, so that they are joined first
};

struct Outcomes {
  std::array<double, 3> gpu_seconds{};
  double checksum = 0;
  std::size_t speculative_attempts = 0;
  std::size_t lost_executors = 0;
};

StageGraph graph_for(const std::optional<Request>& etl_executor, bool shuffles) {
  const auto task = [](Quantity gpu_share) {
    return ResourceProfile{.task = {.resources = {cpus(1)}, .devices = gpu(gpu_share)}};
  };
  return graph_of({
      {.name = "etl", .tasks = partitions, .profile = {{etl_executor}}, .keeps_output = shuffles},
      {.name = "train",
       .tasks = trainers,
       .profile = task(1),
       .after = {"etl"},
       .barrier = true,
       .keeps_output = false},
      {.name = "infer", .tasks = batches, .profile = task(0.25), .after = {"train"}},
  });
}

Time steady_time() {
  return Time{std::chrono::floor<Duration>(std::chrono::steady_clock::now().time_since_epoch())};
}

class Driver {
 public:
  Driver(const StageSchedulerOptions& options, bool has_mishaps)
      : scheduler_(options), has_mishaps_(has_mishaps), pipeline_(has_mishaps) {}

  Outcomes run(const StageGraph& graph) {
    scheduler_.submit_graph(now_, graph);
    for (;;) {
      const StageDecisions decisions = scheduler_.decide(now_);
      carry_out(decisions);
      if (stages_ended_ == graph.stages().size()) break;
      if (!decisions.demands.empty()) continue;
      const std::vector<Report> reports =
          workers_.wait(decisions.next_call.value_or(now_ + 1s) - now_);
      const Time before = std::exchange(now_, steady_time());
      const std::chrono::duration<double> waited = now_ - before;
      outcomes_.gpu_seconds.at(stages_ended_) +=
          scheduler_.executors().capacity().gpus().to_double() * waited.count();
      for (const Report& report : reports) pass_on(report);
    }
    workers_.kill_all();
    outcomes_.checksum = pipeline_.checksum();
    return outcomes_;
  }

 private:
  void carry_out(const StageDecisions& decisions) {
    for (const TaskKill& kill : decisions.kills) workers_.kill(kill.task);
    for (const StageEnd& end : decisions.ends) {
      if (end.result != StageEnd::Result::finished) throw Error(end.message);
      if (++stages_ended_ == 1 && has_mishaps_) pipeline_.crash_an_executor();
    }
    for (const Launch& launch : decisions.launches) {
      workers_.start(launch, pipeline_);
      outcomes_.speculative_attempts += launch.is_speculative ? 1 : 0;
    }
    // A real driver would ask its cluster manager here. This one gets what it wants at once.
    for (const ExecutorDemand& demand : decisions.demands) {
      for (std::size_t added = 0; added < demand.missing; ++added) {
        scheduler_.add_executor(now_,
                                {.name = std::to_string(++executors_), .fleet = demand.fleet});
      }
    }
  }

  /// The scheduler ignores the report of a task that it has had killed.
  void pass_on(const Report& report) {
    if (!report.unreachable) {
      if (scheduler_.finished(now_, report.task) && report.written)
        pipeline_.publish(*report.written);
      return;
    }
    if (!scheduler_.fetch_failed(now_, report.task, report.unreachable->writer)) return;
    if (scheduler_.lose_executor(now_, report.unreachable->executor)) ++outcomes_.lost_executors;
  }

  StageScheduler scheduler_;
  bool has_mishaps_;
  Pipeline pipeline_;
  Workers workers_;
  Time now_ = steady_time();
  std::size_t stages_ended_ = 0;
  std::size_t executors_ = 0;
  Outcomes outcomes_;
};

}  // namespace

int main() {
  const ResourceProfile with_gpu{.executor = Request{.resources = {cpus(4)}, .devices = gpu(1)}};
  StageSchedulerOptions options{.profile = with_gpu, .supply = UpfrontAllocation{4}};
  const Outcomes upfront = Driver{options, false}.run(graph_for({}, false));
  options.speculation = Speculation{};
  const Outcomes troubled = Driver{options, true}.run(graph_for({}, true));
  options.supply = DynamicAllocation{.max_executors = 4, .idle_timeout = 0s};
  const Outcomes staged =
      Driver{options, false}.run(graph_for(Request{.resources = {cpus(4)}}, false));

  std::printf("GPU-seconds held  upfront  by stage\n");
  const std::array names{"etl", "train", "infer"};
  for (std::size_t stage = 0; stage < names.size(); ++stage) {
    std::printf("%-16s %8.2f %9.2f\n", names.at(stage), upfront.gpu_seconds.at(stage),
                staged.gpu_seconds.at(stage));
  }
  std::printf("%-16s %8.2f %9.2f\n", "result", upfront.checksum, staged.checksum);
  std::printf("with mishaps: %.2f; speculative attempts: %zu; executors lost: %zu\n",
              troubled.checksum, troubled.speculative_attempts, troubled.lost_executors);
}
