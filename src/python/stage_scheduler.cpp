#include <fmt/format.h>

#include <accelsched/stage/graph.hpp>
#include <accelsched/stage/stage_scheduler.hpp>

#include "callbacks.hpp"
#include "cluster.hpp"
#include "deciding.hpp"
#include "module.hpp"

namespace accelsched::python {
namespace {

struct StagesObject : Object {
  StageScheduler& get() { return *scheduler; }
  static void tell_observer() {}

  std::optional<StageScheduler> scheduler;
  std::deque<StageDecisions> undelivered;
};

void bind_stages_and_tasks(Class<StagesObject>& stages) {
  stages.type.def("decide", decide<StagesObject, StageDecisions>, "now"_a,
                  "What to do about everything that has been reported.\n\n"
                  "If it raises, the decisions so far come with the next call.");
  stages.method("submit", &StageScheduler::submit, "Submits one stage.", AsFields{}, "now"_a)
      .method(
          "submit_graph",
          [](StageScheduler& self, Time now, std::vector<Stage> graph) {
            return self.submit_graph(now, graph_of(std::move(graph)));
          },
          "Submits stages whose `after` lists name each other, all or none.", "now"_a, "stages"_a)
      .method("cancel", &StageScheduler::cancel, "Ends the stage, and those that need its output.",
              "now"_a, "stage"_a)
      .method("release", &StageScheduler::release,
              "No further stage will come after this `retained` one.", "now"_a, "stage"_a)
      .method("status", &StageScheduler::status,
              "How the stage stands; None once it is long forgotten.", "stage"_a)
      .method("finished", &StageScheduler::finished, "The task has succeeded.", "now"_a, "task"_a)
      .method("failed", &StageScheduler::failed,
              "The task has failed, which counts against it and its executor.", "now"_a, "task"_a)
      .method("interrupted", &StageScheduler::interrupted,
              "The task has stopped through nobody's fault, and runs again.", "now"_a, "task"_a)
      .method("fetch_failed", &StageScheduler::fetch_failed,
              "`reader` has stopped, since it could not fetch what `writer` made.", "now"_a,
              "reader"_a, "writer"_a)
      .method("lose_output", &StageScheduler::lose_output, "All output on the host is lost.",
              "now"_a, "host"_a)
      .method(
          "move_output", &StageScheduler::move_output,
          "An executor's output is now on another; or, with None, in storage that outlives them.",
          "now"_a, "executor"_a, "to"_a = nb::none());
}

void bind_executors(Class<StagesObject>& stages) {
  stages
      .method("fleet_of", &StageScheduler::fleet_of, "The fleet that runs the profile's tasks.",
              "profile"_a)
      .method("add_executor", &StageScheduler::add_executor, "An executor is ready for tasks.",
              AsFields{}, "now"_a)
      .method("lose_executor", &StageScheduler::lose_executor,
              "The executor has gone. Its tasks run again.", "now"_a, "executor"_a)
      .method("decommission", &StageScheduler::decommission,
              "The executor is to go, and takes no new task.", "now"_a, "executor"_a)
      .method("set_cached", &StageScheduler::set_cached, "Whether the executor holds cached data.",
              "now"_a, "executor"_a, "has_cached_data"_a)
      .method("exclude", &StageScheduler::exclude,
              "Keeps new tasks off a host, an executor or a device.", AsFields{}, "now"_a)
      .method("readmit", &StageScheduler::readmit, "Ends an exclusion.", AsFields{}, "now"_a)
      .method("exclusions", &StageScheduler::exclusions,
              "All that is excluded, by `exclude` or after failures.");
}

}  // namespace

void bind_stage_scheduler(nb::module_& module) {
  Class<StagesObject> stages{
      module, "StageScheduler",
      "Runs one application's stages on its executors, as Spark's driver does.\n\n"
      "Report events, and then call `decide`. An event about something that is over returns "
      "False."};
  stages.type
      .def(
          "__init__",
          [](StagesObject* self, const nb::args& given, const nb::kwargs& fields) {
            const nb::object options =
                record_from(class_of<StageSchedulerOptions>(), given, fields);
            construct(self, [&](StagesObject& made) {
              made.scheduler.emplace(from_python<StageSchedulerOptions>(options, {}),
                                     policy_from(options.attr("policy"), made.retained));
            });
          },
          "StageSchedulerOptions"_a, "fields"_a,
          "A scheduler with no executors. The arguments are those of `StageSchedulerOptions`.")
      .def_prop_ro("executors", view_getter<StagesObject>(&StageScheduler::executors),
                   nb::rv_policy::take_ownership,
                   "The executors, as the nodes of a cluster: see `ExecutorId.node`.");
  stages.method(
      "__repr__",
      [](const StageScheduler& self) {
        return fmt::format("<StageScheduler with {} executors>", self.executors().node_count());
      },
      "");
  bind_stages_and_tasks(stages);
  bind_executors(stages);
}

}  // namespace accelsched::python
