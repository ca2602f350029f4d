// A scheduler's snapshot has only what cannot be worked out. Lines, accounts, alarms and the
// timeline are built again from it, by the code that keeps them.

#include <accelsched/scheduling/detail/core.hpp>

#include "envelope.hpp"
#include "jobs.hpp"
#include "offers.hpp"
#include "plans.hpp"
#include "queues.hpp"

namespace accelsched::detail {

template <>
struct Stored<Engine> {
  static void save_all(Saver& out, const Engine& engine) {
    const Books& books = engine.books;
    out(books.cluster, books.now(), books.submissions, books.counters);
    Stored<Queues>::save_tree(out, books.queues);
    Stored<Works>::save_all(out, books.works);
    Stored<Job>::save_all(out, books);
    Stored<Reclaims>::save_all(out, engine.reclaims);
    Stored<Loans>::save_all(out, books);
    Stored<OfferBook>::save_all(out, engine.offer_book);
    Stored<Planner>::save_all(out, engine.planner);
    Stored<Reservations>::save_all(out, engine.reservations);
    Stored<Drains>::save_all(out, engine.drains);
    Stored<Preemptor>::save_all(out, engine.preemptor);
    Stored<OfferRound>::save_all(out, engine.offer_round);
    out(engine.lines.woken_as_of_ == engine.lines.version());
    out(engine.last_grown_
            ? std::optional{std::pair{engine.last_grown_->key, engine.last_grown_->sequence}}
            : std::nullopt);
    remainder(out, engine);
    out(books.policy.save(), books.options.defrag.save());
  }

  static void load_all(Reader& in, Engine& engine) {
    Loader from{in, engine};
    Books& books = engine.books;
    in(books.cluster);
    books.timeline.set_now(in.take<Time>());
    if (books.now() != min_time) expect_valid(books.now(), "the time");
    in(books.submissions, books.counters);
    Stored<Queues>::load_tree(from, books.queues);
    Stored<Works>::load_all(from, books.works);
    Stored<Job>::load_all(from);
    Stored<Reclaims>::load_all(from, engine.reclaims);
    resume_nodes(books);
    resume_jobs(engine);
    Stored<Loans>::load_all(from);
    Stored<OfferBook>::load_all(from, engine.offer_book);
    Stored<Planner>::load_all(from, engine.planner);
    Stored<Reservations>::load_all(from, engine.reservations);
    Stored<Drains>::load_all(from, engine.drains);
    Stored<Preemptor>::load_all(from, engine.preemptor);
    Stored<OfferRound>::load_all(from, engine.offer_round);
    engine.lines.woken_as_of_ = engine.lines.version() - (in.take<bool>() ? 0 : 1);
    if (const auto last = in.take<std::optional<std::pair<OrderKey, std::uint64_t>>>())
      engine.last_grown_ = {last->first, last->second};
    remainder(in, engine);
    books.policy.restore(in.take<std::string>());
    books.options.defrag.restore(in.take<std::string>());
    in.expect_end();
    // This throws if a gang names a network level that the options no longer have.
    for (Work* work : from.works) engine.lines.is_viable(*work, nullptr);
  }

 private:
  static void remainder(auto& archive, auto& engine) {
    auto& books = engine.books;
    Stored<Queues>::history(archive, books.queues);
    archive(engine.shedder, books.loosened, books.slack, books.round, books.decisions,
            books.events);
  }

  static void resume_nodes(Books& books) {
    for (std::size_t slot = 0; slot < books.cluster.slot_count(); ++slot) {
      books.timeline.node_changed(slot);
      const Node* node = books.cluster.node_at(slot);
      if (node == nullptr) continue;
      books.queues.capacity.add(books.queues.meter.capacity_of(node->hardware()));
      for (const Allocation& held : books.cluster.allocations_on(books.cluster.id_at(slot)))
        books.timeline.move_in(slot, {held.id, books.jobs.find(job_of(held.terms.owner))});
    }
  }

  static void resume_jobs(Engine& engine) {
    engine.books.jobs.for_each([&](JobId id, const Job& /*job*/) {
      Job& job = engine.books.jobs[id.slot];
      engine.intake.enlist(job);
      job.run ? engine.runs.resume(job) : engine.lines.resume(job);
      if (const auto landing = std::move(job.landing)) engine.lines.keep_landing(job, *landing);
    });
  }
};

io::Snapshot snapshot_of(const SchedulerCore& core) {
  Saver out;
  Stored<Engine>::save_all(out, core.engine());
  return io::seal("scheduler", out.bytes);
}

}  // namespace accelsched::detail

namespace accelsched::io {

Scheduler restore_scheduler(const Snapshot& snapshot, SchedulerOptions options, AnyOrder order,
                            AnyPolicy policy) {
  Scheduler scheduler{std::move(options), std::move(order), std::move(policy)};
  unseal(snapshot, "scheduler", [&](detail::Reader& in) {
    detail::Stored<detail::Engine>::load_all(in, detail::core_of(scheduler).engine_to_restore());
  });
  return scheduler;
}

Scheduler restore_scheduler(const Snapshot& snapshot, SchedulerOptions options, AnyOrder order) {
  return restore_scheduler(snapshot, std::move(options), std::move(order), DefaultPolicy{});
}

}  // namespace accelsched::io
