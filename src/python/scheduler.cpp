#include <fmt/format.h>

#include <accelsched/detail/on_exception.hpp>

#include "cluster.hpp"
#include "deciding.hpp"
#include "module.hpp"
#include "scheduler_object.hpp"

namespace accelsched::python {
namespace {

using SchedulerClass = Class<SchedulerObject>;

nb::object options_from(const nb::args& given, const nb::kwargs& fields) {
  return record_from(class_of<SchedulerOptions>(), given, fields);
}

void bind_lifetime(SchedulerClass& scheduler) {
  scheduler.type
      .def(
          "__init__",
          [](SchedulerObject* self, const nb::args& given, const nb::kwargs& fields) {
            construct(self,
                      [&](SchedulerObject& made) { made.start(options_from(given, fields)); });
          },
          "SchedulerOptions"_a, "fields"_a,
          "A scheduler with no nodes. The arguments are those of `SchedulerOptions`.")
      .def_static(
          "restore",
          [](Argument<io::Snapshot> snapshot, Argument<Time> now, const nb::args& given,
             const nb::kwargs& fields) {
            auto made = std::make_unique<SchedulerObject>();
            made->restore(snapshot.read("snapshot"), now.read("now"), options_from(given, fields));
            return made.release();
          },
          "snapshot"_a, "now"_a, "SchedulerOptions"_a, "fields"_a,
          "Carries on from bytes or a file. A snapshot holds no options, so give them all again.")
      .def_static(
          "recover",
          [](Argument<std::filesystem::path> journal, Argument<Time> now, const nb::args& given,
             const nb::kwargs& fields) {
            auto made = std::make_unique<SchedulerObject>();
            made->recover(journal.read("journal"), now.read("now"), options_from(given, fields));
            return made.release();
          },
          "journal"_a, "now"_a, "SchedulerOptions"_a, "fields"_a,
          "The scheduler that the journal holds, or a new one if there is no file.\n\n"
          "Each call is then on disk before it returns. Give the options each time.")
      .def("__enter__", [](nb::handle_t<SchedulerObject> self) { return self; })
      .def(
          "__exit__", [](nb::handle self, const nb::args& /*exception*/) { self.attr("close")(); },
          nb::sig("def __exit__(self, *exception: object) -> None"))
      .def_prop_ro("cluster", view_getter<SchedulerObject>(&Scheduler::cluster),
                   nb::rv_policy::take_ownership, "The nodes, and what runs on them.");
  scheduler
      .method("close", &SchedulerObject::close,
              "Lets go of the journal or the event log. Later calls raise `Error`.")
      .method(
          "snapshot", [](const Scheduler& self) { return io::snapshot_of(self); },
          "All of its state, and none of its options, for `Scheduler.restore`.")
      .method(
          "save",
          [](const Scheduler& self, const std::filesystem::path& path) {
            io::write_snapshot(path, io::snapshot_of(self));
          },
          "Replaces the file with a snapshot, in one step.", "path"_a)
      .method(
          "__repr__",
          [](const SchedulerObject& object) -> std::string {
            const Scheduler* self = object.find();
            if (self == nullptr) return "<Scheduler, closed>";
            return fmt::format("<Scheduler: {} jobs running and {} waiting, on {} nodes>",
                               self->counters().running, self->counters().waiting,
                               self->cluster().node_count());
          },
          "");
}

void bind_jobs(SchedulerClass& scheduler) {
  scheduler.type.def("decide", decide<SchedulerObject, Decisions>, "now"_a,
                     "What to do about everything that has been reported.\n\n"
                     "If it raises, the decisions so far come with the next call.");
  scheduler
      .method(
          "submit",
          [](Scheduler& self, Time now, std::variant<Request, Gang> work, JobTerms terms) {
            if (auto* gang = std::get_if<Gang>(&work))
              return self.submit_gang(now, std::move(*gang), std::move(terms));
            return self.submit(now, std::get<Request>(std::move(work)), std::move(terms));
          },
          "Queues a task or a gang.", AsFields{}, "now"_a, "work"_a)
      .method("cancel", &Scheduler::cancel,
              "Removes the job. If it runs, the next `decide` has a `Stop`.", "now"_a, "job"_a)
      .method("update", &Scheduler::update, "Changes a waiting or running job.", AsFields{},
              "now"_a, "job"_a)
      .method("hold", &Scheduler::hold, "Keeps the job from starting until `release`.", "now"_a,
              "job"_a)
      .method("release", &Scheduler::release, "Lets a held job start, from its old place in line.",
              "now"_a, "job"_a)
      .method("adopt", &Scheduler::adopt, "Enters work that runs already. No `Start` follows.",
              AsFields{}, "now"_a)
      .method("take_back", &Scheduler::take_back,
              "These members could not be launched; by default, any of them. No retry is used up.",
              "now"_a, "run"_a, "members"_a = nb::tuple())
      .method("started", &Scheduler::started,
              "The run has begun. This is needed only with `start_timeout`.", "now"_a, "run"_a)
      .method("finished", &Scheduler::finished, "The whole run has succeeded.", "now"_a, "run"_a)
      .method("failed", &Scheduler::failed, "The whole run has failed and stopped.", "now"_a,
              "run"_a)
      .method("member_finished", &Scheduler::member_finished,
              "One member has ended, and the others go on.", "now"_a, "member"_a)
      .method("member_failed", &Scheduler::member_failed,
              "One member has failed. A `Stop` says what goes with it.", "now"_a, "member"_a)
      .method("trim", &Scheduler::trim, "The member needs only this part of what it holds.",
              "now"_a, "member"_a, "kept"_a)
      .method("vacated", &Scheduler::vacated, "The members that a reclaim names have stopped.",
              "now"_a, "reclaim"_a)
      .method("answer", &Scheduler::answer, "The job's answer to a reclaim.", "now"_a, "reclaim"_a,
              nb::kw_only(), "accepts"_a)
      .method("report_use", &Scheduler::report_use, "What a member really uses, for lending.",
              AsFields{}, "now"_a, "member"_a);
}

void bind_nodes_and_queues(SchedulerClass& scheduler) {
  scheduler.method("add_node", &Scheduler::add_node, "Adds an idle node.", AsFields{})
      .method(
          "resize_node",
          [](Scheduler& self, Time now, NodeId node, NodeSpec spec) {
            expect_granted(self.resize_node(now, node, std::move(spec)));
          },
          "Replaces the node's description. Raises `Refused` if its work would no longer fit.",
          "now"_a, "node"_a, "spec"_a)
      .method(
          "refresh",
          [](Scheduler& self, Time now, NodeId node, const probe::Inventory& inventory) {
            return probe::refresh(self, now, node, inventory);
          },
          "Brings the node's GPUs up to date with a probe's reading, and stops the work on failed "
          "ones.",
          "now"_a, "node"_a, "inventory"_a)
      .method("cordon", &Scheduler::cordon, "Keeps new work off the node.", "node"_a)
      .method("uncordon", &Scheduler::uncordon, "Lets the node take new work again.", "node"_a)
      .method("cordon_device", &Scheduler::cordon_device,
              "Keeps new work off the device at this position.", "node"_a, "device"_a)
      .method("restore_device", &Scheduler::restore_device, "Lets the device take new work again.",
              "node"_a, "device"_a)
      .method("lose_node", &Scheduler::lose_node,
              "The node has gone, and so have the members on it.", "now"_a, "node"_a)
      .method("fail_device", &Scheduler::fail_device,
              "The device has failed, and so have the members on it.", "now"_a, "node"_a,
              "device"_a)
      .method("set_queue", &Scheduler::set_queue, "Makes the queue, or replaces its settings.",
              AsFields{})
      .method("remove_queue", &Scheduler::remove_queue,
              "Removes an empty queue, and those below it.", "name"_a)
      .method(
          "reserve",
          [](Scheduler& self, Time now, ReservationSpec spec) {
            return granted(self.reserve(now, std::move(spec)));
          },
          "Keeps nodes for one queue. Raises `Refused` if they are reserved already.", AsFields{},
          "now"_a)
      .method(
          "schedule_maintenance",
          [](Scheduler& self, Time now, Maintenance window) {
            return granted(self.schedule_maintenance(now, std::move(window)));
          },
          "Closes nodes to everyone for a time. Raises `Refused` if one has gone.", AsFields{},
          "now"_a)
      .method("cancel_reservation", &Scheduler::cancel_reservation,
              "Ends a reservation or a maintenance window.", "reservation"_a);
}

/// The rehearsal must not teach the user's policy.
ScalingAdvice advice_of(SchedulerObject& object, const std::vector<NodeType>& types,
                        const ScalingOptions& options) {
  const auto share_again = [&] { object.retained.copies_deeply = false; };
  object.retained.copies_deeply = true;
  ScalingAdvice advice = detail::on_exception(
      [&] { return advise_scaling(object.get(), types, options); }, share_again);
  share_again();
  return advice;
}

void bind_questions(SchedulerClass& scheduler) {
  scheduler
      .property("counters", &Scheduler::counters,
                "How many jobs wait and run, and totals of what has happened.")
      .method("why", &Scheduler::why,
              "Why the job waits; None if it does not. Print it for a sentence.", "job"_a)
      .method("state", &Scheduler::state, "Whether the job is waiting, running or gone.", "job"_a)
      .method(
          "status", [](const Scheduler& self, JobId job) { return self.status(job); },
          "The job's request, terms, state and times.", "job"_a)
      .method("run_of", &Scheduler::run_of, "The job's present run, if it has one.", "job"_a)
      .method(
          "members",
          [](const Scheduler& self, JobId job) {
            return Members(self.members(job).begin(), self.members(job).end());
          },
          "The job's members, in the order for `assign_ranks`.", "job"_a)
      .method("allocations", &Scheduler::allocations, "What each of those members holds.", "job"_a)
      .method(
          "job_of",
          [](const Scheduler& self, AllocationId member) {
            return job_of(self.cluster().allocation(member).terms.owner);
          },
          "The job that holds the allocation.", "member"_a)
      .method(
          "reclaim",
          [](const Scheduler& self, ReclaimId id) {
            const Reclaim* open = self.reclaim(id);
            return open != nullptr ? std::optional{*open} : std::nullopt;
          },
          "An open reclaim; None once it is over.", "reclaim"_a)
      .method("jobs", &Scheduler::jobs, "All the jobs that wait or run.")
      .method("waiting", &Scheduler::waiting,
              "The waiting jobs in a queue and below it, in their turn.", "queue"_a = "")
      .method("waits", &Scheduler::waits, "How long those have waited.", "queue"_a = "")
      .method("queues", &Scheduler::queues, "The settings of every queue. The first is the root.")
      .method(
          "queue_status",
          [](const Scheduler& self, const std::string& queue) { return self.status(queue); },
          "What a queue holds, with those below it.", "queue"_a = "")
      .method("nodes_of", &Scheduler::nodes_of,
              "The nodes of a reservation or a maintenance window.", "reservation"_a)
      .method("unknown_names", &Scheduler::unknown_names,
              "The resources, models and labels that are asked for and that no node has.")
      .method("advise_scaling", advice_of,
              "Which nodes to add, and which can go. Ask after a `decide`.", AsFields{}, "types"_a);
}

}  // namespace

void bind_scheduler(nb::module_& module) {
  SchedulerClass scheduler{
      module, "Scheduler",
      "Queues, backfill, reservations and preemption, over a cluster of its own.\n\n"
      "Report events, and then call `decide`. An event about something that is over returns "
      "False.\n"
      "A time is a timedelta since an epoch of your choice."};
  bind_lifetime(scheduler);
  bind_jobs(scheduler);
  bind_nodes_and_queues(scheduler);
  bind_questions(scheduler);
}

}  // namespace accelsched::python
