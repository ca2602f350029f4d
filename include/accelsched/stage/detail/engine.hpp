#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include <accelsched/stage/detail/pass.hpp>
#include <accelsched/stage/detail/returns.hpp>
#include <accelsched/stage/detail/shortages.hpp>

namespace accelsched::detail::stages {

/// The parts of a stage scheduler, and the order in which one `decide` runs them.
struct Engine {
  Engine(StageSchedulerOptions options, AnyPolicy policy)
      : books(std::move(options), std::move(policy)) {}

  Books books;
  Tasks tasks{books};
  Exclusions exclusions{books};
  Progress progress{books, tasks, exclusions};
  Pass pass{books, tasks};
  Targets targets{books};
  Returns returns{books, targets, progress};
  Shortages shortages{books, exclusions, progress};

  StageDecisions decide() {
    books.works.meet_newcomers();
    exclusions.keep_time();
    // A call that threw has left its launches, and their tasks may have been stopped since.
    const bool has_leftovers = !books.decisions.launches.empty();
    const std::size_t earlier_kills = books.decisions.kills.size();
    do {
      books.decisions.next_call.reset();
      books.is_disturbed = false;
      pass.run();
      if (!books.is_given) returns.run();
      if (!books.is_disturbed) shortages.review();
    } while (books.is_disturbed);
    if (has_leftovers || books.decisions.kills.size() != earlier_kills) unsend_killed_launches();

    if (!books.is_given) {
      targets.announce();
      returns.ask_for_call();
    }
    exclusions.ask_for_call();
    shortages.ask_for_call();
    return std::exchange(books.decisions, {});
  }

 private:
  /// The host has yet to hear of them, and would get the kill first.
  void unsend_killed_launches() {
    std::vector<TaskId> unsent;
    std::erase_if(books.decisions.launches, [&](const Launch& launch) {
      if (books.stage_running(launch.task) != nullptr) return false;
      unsent.push_back(launch.task);
      return true;
    });
    std::sort(unsent.begin(), unsent.end());
    std::erase_if(books.decisions.kills, [&](const TaskKill& kill) {
      return std::binary_search(unsent.begin(), unsent.end(), kill.task);
    });
  }
};

}  // namespace accelsched::detail::stages
