// One framework floods a cluster with 1 GiB tasks, and another sometimes needs 20 GiB. With nothing
// to help it, the second starves. Each remedy bounds its wait, at a price in utilisation.

#include <cstdio>
#include <deque>
#include <map>
#include <string>
#include <vector>

#include <accelsched/scheduling/scheduler.hpp>

using namespace accelsched;
using namespace std::chrono_literals;

namespace {

const Request small{.resources = {memory(1_GiB)}};
const Request large{.resources = {memory(20_GiB)}};
constexpr Duration day = 24h;
constexpr int node_count = 4;
constexpr int node_gib = 32;

struct Remedy {
  const char* name;
  SchedulerOptions options{.backfill = Backfill::greedy()};
  Request flood_min_offer = small;
  bool declares = false;
  bool reserves = false;
};

class Story {
 public:
  explicit Story(const Remedy& remedy) : remedy_(remedy), scheduler_(remedy.options) {
    for (int node = 0; node < node_count; ++node) {
      scheduler_.add_node({.name = std::to_string(node), .resources = {memory(1_GiB * node_gib)}});
    }
    desk_.add_framework(
        {.queue = "flood", .min_offer = remedy.flood_min_offer, .accepts_revocable = true});
    rare_ = desk_.add_framework({.queue = "rare", .min_offer = large});
    desk_.suppress(rare_);
    if (remedy.reserves)
      static_cast<void>(*scheduler_.reserve({}, {.queue = "rare", .count = 1, .lends = true}));
  }

  void tell() {
    for (; now_ < Time{day}; now_ += 1s) {
      if (now_.time_since_epoch() % 2h == 1h) needs_.push_back(now_);
      if (!needs_.empty() && !is_asking_) ask();
      end_tasks();
      const Decisions decisions = scheduler_.decide(now_);
      for (const Stop& stop : decisions.stops) tasks_.erase(stop.run);
      for (const Offer& offer : decisions.offers)
        offer.framework == rare_ ? launch_large(offer) : launch_small(offer);
    }
    const double useful =
        100 * std::chrono::duration<double>(gib_time_) / day / (node_count * node_gib);
    const std::string wait = needs_.empty() ? std::to_string(longest_ / 1s) + " s" : "starves";
    std::printf("%-22s %12s %11.1f%%\n", remedy_.name, wait.c_str(), useful);
  }

 private:
  struct Task {
    Duration takes;
    int gib;
  };

  void ask() {
    is_asking_ = true;
    desk_.revive(rare_);
    if (remedy_.declares) desk_.declare(now_, rare_, large, 1);
  }

  void end_tasks() {
    for (; !ends_.empty() && ends_.begin()->first <= now_; ends_.erase(ends_.begin())) {
      const auto task = tasks_.extract(ends_.begin()->second);
      if (task && scheduler_.finished(now_, task.key()))
        gib_time_ += task.mapped().takes * task.mapped().gib;
    }
  }

  void launch(const Offer& offer, const std::vector<OfferedTask>& tasks, int gib) {
    for (const Start& start : *desk_.accept(now_, offer.id, tasks, {})) {
      const Duration takes = 5min + 1s * (launched_++ * 397 % 601);  // 5 to 15 minutes
      tasks_[start.run] = {takes, gib};
      ends_.emplace(now_ + takes, start.run);
    }
  }

  void launch_small(const Offer& offer) {
    const auto count = [](const Placement& part) {
      return static_cast<std::size_t>(part.resources.memory().units() >> 30U);
    };
    std::vector<OfferedTask> tasks(count(offer.firm), {.firm = small});
    tasks.insert(tasks.end(), count(offer.revocable), {.revocable = small});
    launch(offer, tasks, 1);
  }

  void launch_large(const Offer& offer) {
    if (!is_asking_) return static_cast<void>(desk_.decline(now_, offer.id));
    launch(offer, {{.firm = large}}, 20);
    longest_ = std::max(longest_, now_ - needs_.front());
    needs_.pop_front();
    is_asking_ = false;
    desk_.suppress(rare_);
  }

  const Remedy& remedy_;
  Scheduler scheduler_;
  OfferDesk desk_ = scheduler_.offers();
  FrameworkId rare_;
  Time now_{};
  std::deque<Time> needs_;
  bool is_asking_ = false;
  std::map<RunId, Task> tasks_;
  std::multimap<Time, RunId> ends_;
  int launched_ = 0;
  Duration longest_{};
  Duration gib_time_{};  // of the tasks that finished
};

}  // namespace

int main() {
  const Backfill greedy = Backfill::greedy();
  const std::vector<Remedy> remedies{
      {.name = "nothing"},
      {.name = "minimum offer size", .flood_min_offer = large},
      {.name = "declared request", .options = {}, .declares = true},
      {.name = "reservation, lent out",
       .options = {.backfill = greedy, .lending = Lending{}},
       .declares = true,
       .reserves = true},
      {.name = "preemption",
       .options = {.backfill = greedy, .preemption = {.for_priority = true}},
       .declares = true},
      {.name = "defragmentation",
       .options = {.backfill = greedy,
                   .defrag = DemandDefrag{{.patience = 5min, .interval = 1min}}},
       .declares = true}};
  std::printf("%-22s %12s %12s\n", "Remedy", "Longest wait", "Useful work");
  for (const Remedy& remedy : remedies) Story{remedy}.tell();
}
