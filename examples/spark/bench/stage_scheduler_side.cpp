// The work of SparkSide.scala, done by `StageScheduler`. Benchmark.scala runs the two in turn.
// Prints seconds for: a fill, a cycle, the first barrier stage and the second.

#include <chrono>
#include <exception>
#include <iostream>
#include <random>
#include <string>
#include <vector>

#include <accelsched/stage/stage_scheduler.hpp>

namespace {

using namespace accelsched;

constexpr std::size_t slots = 8;

struct Work {
  std::size_t executors = 0;
  std::size_t barrier_tasks = 0;
};

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

class Driver {
 public:
  explicit Driver(std::size_t executors) {
    for (std::size_t at = 0; at < executors; ++at) {
      scheduler_.add_executor({},
                              {.name = std::to_string(at), .host = "host" + std::to_string(at)});
    }
    // As Spark gets one round of offers in which to meet its executors.
    launch(0);
  }

  double start(const Stage& stage, std::size_t expected) {
    const Stopwatch watch;
    scheduler_.submit({}, stage);
    launch(expected);
    return watch.seconds();
  }

  /// Seconds for a random task to finish and the next to launch.
  double cycle() {
    std::minstd_rand random{static_cast<unsigned>(running_.size())};
    const std::size_t rounds = running_.size();
    const Stopwatch watch;
    for (std::size_t round = 0; round < rounds; ++round) {
      std::swap(running_[random() % rounds], running_.back());
      finish_last();
      launch(1);
    }
    return watch.seconds() / static_cast<double>(rounds);
  }

  void finish_all() {
    while (!running_.empty()) finish_last();
    launch(0);
  }

 private:
  void finish_last() {
    if (!scheduler_.finished({}, running_.back())) throw Error("a task was not running");
    running_.pop_back();
  }

  void launch(std::size_t expected) {
    const StageDecisions decisions = scheduler_.decide({});
    if (decisions.launches.size() != expected) throw Error("the wrong number of tasks launched");
    for (const Launch& launch : decisions.launches) running_.push_back(launch.task);
  }

  StageScheduler scheduler_{
      {.profile = {Request{{cpus(32)}, gpu(slots)}, Request{{cpus(4)}, gpu(1)}}}};
  std::vector<TaskId> running_;
};

std::vector<double> measure(const Work& work) {
  std::vector<double> seconds;
  Driver busy{work.executors};
  seconds.push_back(busy.start({.tasks = 2 * work.executors * slots}, work.executors * slots));
  seconds.push_back(busy.cycle());
  Driver idle{work.executors};
  for (int stage = 0; stage < 2; ++stage) {
    seconds.push_back(
        idle.start({.tasks = work.barrier_tasks, .barrier = true}, work.barrier_tasks));
    idle.finish_all();
  }
  return seconds;
}

}  // namespace

int main(int count, char** arguments) try {
  if (count != 3) throw Error("usage: stage_scheduler_side EXECUTORS BARRIER_TASKS");
  const Work work{std::stoul(arguments[1]), std::stoul(arguments[2])};
  measure(work);  // A warm-up, as the JVM gets.
  for (const double seconds : measure(work)) std::cout << seconds << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
