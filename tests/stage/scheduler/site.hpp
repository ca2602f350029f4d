#pragma once

#include <deque>

#include <accelsched/stage/executor_link.hpp>

#include "driver.hpp"

namespace accelsched::test {

/// Applications that share one cluster.
class Site {
 public:
  explicit Site(SchedulerOptions options = {}, AnyOrder order = ByPriority{})
      : scheduler(std::move(options), std::move(order)) {}

  Scheduler scheduler;
  Time now{};
  std::vector<ExecutorLink::Grant> grants;
  std::vector<Reclaim> reclaims;

  void add_nodes(int count, const ResourceVector& resources, int gpu_count) {
    for (int number = 0; number < count; ++number) {
      scheduler.add_node({'n' + std::to_string(number), resources, gpus(gpu_count)});
    }
  }

  Driver& join(StageSchedulerOptions options, JobTerms terms = {}) {
    Driver& driver = drivers_.emplace_back(std::move(options));
    links_.emplace_back(scheduler, driver.scheduler, std::move(terms));
    return driver;
  }
  ExecutorLink& link(std::size_t application) { return links_.at(application); }

  void settle() {
    const auto is_settled = [](const ExecutorLink& each) { return each.is_settled(); };
    int rounds = 0;
    do {
      REQUIRE(++rounds < 20);
      for (std::size_t at = 0; at < drivers_.size(); ++at) {
        drivers_[at].now = now;
        links_[at].pass_up(now, drivers_[at].decide());
      }
      const Decisions decisions = scheduler.decide(now);
      reclaims.insert(reclaims.end(), decisions.reclaims.begin(), decisions.reclaims.end());
      for (ExecutorLink& each : links_) {
        for (const auto& grant : each.pass_down(now, decisions)) grants.push_back(grant);
      }
    } while (!std::all_of(links_.begin(), links_.end(), is_settled));
  }

  [[nodiscard]] Total held(const char* resource) const {
    return scheduler.cluster().allocated().of(resource);
  }

 private:
  std::deque<Driver> drivers_;
  std::deque<ExecutorLink> links_;
};

}  // namespace accelsched::test
