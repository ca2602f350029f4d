#include <array>
#include <cstddef>

#include "c_api/job_values.hpp"
#include "calls.hpp"
#include "support/scratch_folder.hpp"

namespace accelsched::test {
namespace {

struct CManager {
  explicit CManager(const accelsched_scheduler_options* options = nullptr)
      : own(handle_from(accelsched_scheduler_destroy, accelsched_scheduler_create, options)) {}

  std::shared_ptr<accelsched_scheduler> own;
  accelsched_scheduler* scheduler = own.get();
  accelsched_id node = id_from(accelsched_scheduler_add_node, scheduler, CNode{"a", 8, 2}.get());

  accelsched_id submit(CRequest task, const accelsched_job_terms* terms = nullptr) const {
    return id_from(accelsched_scheduler_submit, scheduler, 0, task.get(), terms);
  }
  [[nodiscard]] auto decide(accelsched_ms now = 0) const {
    return result_of<accelsched_decisions>(accelsched_scheduler_decide, scheduler, now);
  }
  [[nodiscard]] std::string why(accelsched_id job) const {
    return result_of<accelsched_job_status>(accelsched_scheduler_job_status, scheduler, job)->why;
  }
};

TEST_CASE("C: a scheduler's caches are on unless a struct that has the field turns them off") {
  auto options = initialised(accelsched_scheduler_options_init);
  CHECK(c_api::scheduler_parts_of(&options).options.use_caches);

  options.disable_caches = 1;
  CHECK_FALSE(c_api::scheduler_parts_of(&options).options.use_caches);
  const CManager host{&options};
  host.submit({8, 0});
  CHECK(host.decide()->start_count == 1);

  options.size = offsetof(accelsched_scheduler_options, disable_caches);
  CHECK(c_api::scheduler_parts_of(&options).options.use_caches);
}

TEST_CASE("C: a job passes a blocked one on trial, knows it, and makes way") {
  auto options = initialised(accelsched_scheduler_options_init);
  options.backfill_trials = 3;
  const CManager host{&options};
  const accelsched_id busy = host.submit({4, 0});
  host.submit({8, 0});
  const accelsched_id later = host.submit({2, 0});
  CHECK(host.decide()->starts[1]->on_trial == 1);
  CHECK(result_of<accelsched_job_status>(accelsched_scheduler_job_status, host.scheduler, later)
            ->is_on_trial == 1);
  REQUIRE(accelsched_scheduler_cancel(host.scheduler, 0, busy, nullptr) == ACCELSCHED_OK);
  CHECK(std::string{host.decide()->reclaims[0]->cause} == "trial");
}

TEST_CASE("C: terms that were zeroed and not initialised are refused") {
  const CManager host;
  auto terms = make<accelsched_job_terms>();
  terms.limit = 1000;
  accelsched_id job = 0;
  CHECK_THAT(message_of(ACCELSCHED_INVALID_INPUT, accelsched_scheduler_submit, host.scheduler, 0,
                        CRequest{1, 0}.get(), &terms, &job),
             mentions("accelsched_job_terms_init"));
}

TEST_CASE("C: jobs are held, updated, chained and seen") {
  const CManager host;
  auto terms = initialised(accelsched_job_terms_init);
  terms.held = 1;
  const accelsched_id first = host.submit({1, 1}, &terms);
  terms.held = 0;
  terms.after = &first;
  terms.after_count = 1;
  const accelsched_id second = host.submit({1, 0}, &terms);
  CHECK(host.decide()->start_count == 0);
  const std::int64_t priority = 7;
  const auto change = make<accelsched_job_update>([&](auto& it) { it.priority = &priority; });
  ok(accelsched_scheduler_update, host.scheduler, 0, second, &change);
  ok(accelsched_scheduler_set_held, host.scheduler, 0, first, 0);
  CHECK(result_of<accelsched_ids>(accelsched_scheduler_waiting, host.scheduler, nullptr)->ids[0] ==
        first);
  CHECK(result_of<accelsched_waits>(accelsched_scheduler_waits, host.scheduler, nullptr)->jobs ==
        1);
  const auto status =
      result_of<accelsched_job_status>(accelsched_scheduler_job_status, host.scheduler, second);
  CHECK(status->terms->priority == 7);
  CHECK(status->awaits[0] == first);
  CHECK(status->gang->roles[0].request->resources.cpus == 1);

  const accelsched_run run = host.decide()->starts[0]->run;
  ok(accelsched_scheduler_take_back, host.scheduler, 0, &run, nullptr, 0U);
  ok(accelsched_scheduler_cancel, host.scheduler, 0, first);
  CHECK(host.decide()->abandoned[0] == second);
  CHECK(result_of<accelsched_job_status>(accelsched_scheduler_job_status, host.scheduler, second)
            ->end_cause == std::string{"dependency"});
}

TEST_CASE("C: queues are listed and removed") {
  const CManager host;
  const accelsched_amount limit{"jobs", 3, 0};
  const accelsched_queue_spec spec{sizeof(spec), "a", 0, nullptr, 0, &limit, 1, 0, 0};
  ok(accelsched_scheduler_set_queue, host.scheduler, &spec);
  CHECK(result_of<accelsched_queues>(accelsched_scheduler_queues, host.scheduler)
            ->queues[1]
            ->spec->limit[0]
            .count == 3);
  ok(accelsched_scheduler_remove_queue, host.scheduler, "a");
  CHECK(result_of<accelsched_queues>(accelsched_scheduler_queues, host.scheduler)->count == 1);
}

TEST_CASE(
    "C: a request with tolerations and alternative terms finds its node, and reads back the same") {
  const CManager host;
  const char* const taint = "spot";
  const accelsched_pair label{"cuda", "12.4"};
  CNode node{"b", 8, 0};
  node.value.labels = &label;
  node.value.taints = &taint;
  node.value.label_count = node.value.taint_count = 1;
  const accelsched_id tainted = id_from(accelsched_scheduler_add_node, host.scheduler, node.get());
  const double least = 12;
  const accelsched_label_condition recent{
      {"cuda", nullptr, 0, 0}, nullptr, nullptr, &least, nullptr, nullptr, 0};
  const accelsched_label_term term{&recent, 1};
  const accelsched_label_condition either{{}, nullptr, nullptr, nullptr, nullptr, &term, 1};
  CRequest task{1, 0};
  task.value.more_labels = {&either, 1};
  const accelsched_id intolerant = host.submit(task);
  task.value.tolerations = &taint;
  task.value.toleration_count = 1;
  host.submit(task);
  const auto made = host.decide();
  REQUIRE(made->start_count == 1);
  CHECK(made->starts[0]->members->placements[0]->node == tainted);
  const auto status =
      result_of<accelsched_job_status>(accelsched_scheduler_job_status, host.scheduler, intolerant);
  CHECK(
      *status->gang->roles[0].request->more_labels.conditions[0].any_of[0].conditions[0].at_least ==
      12);
}

TEST_CASE("C: adopted work is named as a victim, or gets a node bought beside it") {
  const CManager host;
  CRequest task{1, 1, 2};
  const accelsched_role role{sizeof(role), nullptr, task.get(), 1, 0, 0, 0, 0, 0, nullptr, nullptr};
  const accelsched_gang gang{sizeof(gang), &role, 1, 0, 0, nullptr, nullptr, nullptr};
  const accelsched_adopted_member member{sizeof(member), host.node, nullptr, 0, 0};
  const accelsched_adoption work{sizeof(work), &gang, &member, 1, nullptr, nullptr, 1};
  const auto status = result_of<accelsched_job_status>(
      accelsched_scheduler_job_status, host.scheduler,
      id_from(accelsched_scheduler_adopt, host.scheduler, 0, &work));
  CHECK(status->is_foreign == 1);

  const accelsched_evictable evictable{sizeof(evictable), status->members->allocations, 1, 0, 0};
  CHECK(result_of<accelsched_victim_choice>(accelsched_cluster_find_victims,
                                            accelsched_scheduler_cluster(host.scheduler), &gang,
                                            &evictable, 1U, nullptr, 0U)
            ->victim_count == 1);

  const accelsched_id waiting = host.submit(task);
  CNode model{"big", 8, 8};
  const accelsched_node_type type{sizeof(type), model.get(), 3.5, 0, 10, nullptr, 0};
  const auto advice = result_of<accelsched_scaling_advice>(accelsched_scheduler_advise_scaling,
                                                           host.scheduler, &type, 1U, nullptr, 0U);
  CHECK(advice->price == 3.5);
  CHECK(advice->add[0]->name == std::string{"big-0"});
  CHECK(advice->starts[0] == waiting);
}

TEST_CASE("C: a scheduler with a journal is recovered, with a stop still to confirm") {
  const testing::ScratchFolder folder;
  auto options = initialised(accelsched_scheduler_options_init);
  options.confirm_stops = 1;
  const auto recover = [&] {
    return handle_from(accelsched_scheduler_destroy, accelsched_scheduler_recover,
                       (folder / "journal").c_str(), 0, 0, &options);
  };
  auto scheduler = recover();
  id_from(accelsched_scheduler_add_node, scheduler.get(), CNode{"a", 8, 2}.get());
  const accelsched_id job =
      id_from(accelsched_scheduler_submit, scheduler.get(), 0, CRequest{1, 0}.get(), nullptr);
  result_of<accelsched_decisions>(accelsched_scheduler_decide, scheduler.get(), 0);
  ok(accelsched_scheduler_compact, scheduler.get());
  ok(accelsched_scheduler_cancel, scheduler.get(), 0, job);
  ok(accelsched_scheduler_sync, scheduler.get());

  scheduler.reset();
  scheduler = recover();
  ok(accelsched_scheduler_vacated, scheduler.get(), 0,
     result_of<accelsched_decisions>(accelsched_scheduler_decide, scheduler.get(), 0)
         ->stops[0]
         ->reclaim);
  CHECK(result_of<accelsched_ids>(accelsched_scheduler_jobs, scheduler.get())->count == 0);
}

TEST_CASE("C: a scheduler is restored from a file, and carries on") {
  const CManager host;
  const accelsched_id first = host.submit({8, 0});
  const accelsched_id second = host.submit({8, 0});
  const accelsched_run run = host.decide()->starts[0]->run;
  const testing::ScratchFolder folder;
  ok(accelsched_snapshot_write, (folder / "state").c_str(),
     result_of<accelsched_text>(accelsched_scheduler_snapshot, host.scheduler).get());

  const auto stored =
      result_of<accelsched_text>(accelsched_snapshot_read, (folder / "state").c_str());
  const auto options = initialised(accelsched_scheduler_options_init);
  const auto again = handle_from(accelsched_scheduler_destroy, accelsched_scheduler_restore_at,
                                 stored.get(), 10, &options);
  CHECK(result_of<accelsched_ids>(accelsched_scheduler_jobs, again.get())->count == 2);
  CHECK(result_of<accelsched_job_status>(accelsched_scheduler_job_status, again.get(), first)
            ->attempt == 1);
  ok(accelsched_scheduler_finished, again.get(), 10, &run);
  CHECK(result_of<accelsched_decisions>(accelsched_scheduler_decide, again.get(), 10)
            ->starts[0]
            ->run.job == second);

  const accelsched_text cut{stored->text, stored->length - 1};
  accelsched_scheduler* none = nullptr;
  CHECK_THAT(
      message_of(ACCELSCHED_FILE_ERROR, accelsched_scheduler_restore_at, &cut, 10, &options, &none),
      mentions("cut short"));
  CHECK_THAT(message_of(ACCELSCHED_INVALID_INPUT, accelsched_scheduler_restore_at, stored.get(), 10,
                        nullptr, &none),
             mentions("holds no options"));
}

TEST_CASE("C: a job that was submitted after the snapshot is known only to a replay") {
  const CManager host;
  const auto stored = result_of<accelsched_text>(accelsched_scheduler_snapshot, host.scheduler);
  const accelsched_id lost = host.submit({8, 0});
  const auto options = initialised(accelsched_scheduler_options_init);
  const auto submit_to = [](const auto& scheduler) {
    return id_from(accelsched_scheduler_submit, scheduler.get(), 0, CRequest{1, 0}.get(), nullptr);
  };

  const auto live = handle_from(accelsched_scheduler_destroy, accelsched_scheduler_restore_at,
                                stored.get(), 0, &options);
  submit_to(live);
  message_of(ACCELSCHED_IGNORED, accelsched_scheduler_cancel, live.get(), 0, lost);
  CHECK(submit_to(handle_from(accelsched_scheduler_destroy, accelsched_scheduler_restore_for_replay,
                              stored.get(), &options)) == lost);
}

TEST_CASE("C: a placer on a restored cluster has what the first had learned") {
  const auto cluster = handle_from(accelsched_cluster_destroy, accelsched_cluster_create);
  id_from(accelsched_cluster_add_node, cluster.get(), CNode{"a", 8, 2}.get());
  const auto placer_on = [](const auto& ledger) {
    return handle_from(accelsched_placer_destroy, accelsched_placer_create, ledger.get(), nullptr);
  };
  const auto bytes_of = [](const auto& placer) {
    const auto snapshot = result_of<accelsched_text>(accelsched_placer_snapshot, placer.get());
    return std::string{snapshot->text, snapshot->length};
  };
  const auto placer = placer_on(cluster);
  result_of<accelsched_placement>(accelsched_placer_place, placer.get(), CRequest{1, 0.5}.get(),
                                  nullptr);
  const std::string learned = bytes_of(placer);
  // The policy's state comes last, after the ids that a restore draws afresh.
  const auto state_in = [](const std::string& bytes) {
    return bytes.substr(bytes.rfind("lookahead"));
  };
  CHECK(state_in(learned) != state_in(bytes_of(placer_on(cluster))));

  const accelsched_text stored{learned.data(), learned.size()};
  const auto restored =
      handle_from(accelsched_cluster_destroy, accelsched_cluster_restore, &stored);
  CHECK(state_in(bytes_of(placer_on(restored))) == state_in(learned));
}

TEST_CASE("C: an urgent job has another reclaimed, which is stopped at the deadline") {
  auto options = initialised(accelsched_scheduler_options_init);
  options.order = "priority";
  options.preempt_for_priority = 1;
  const CManager host{&options};
  const accelsched_id victim = host.submit({8, 0});
  CHECK(host.decide()->starts[0]->run.job == victim);

  auto terms = initialised(accelsched_job_terms_init);
  terms.priority = 5;
  const accelsched_id urgent = host.submit({1, 0}, &terms);
  const auto asked = host.decide(1000);
  CHECK(asked->reclaims[0]->for_job == urgent);
  CHECK(asked->next_call == 31'000);
  const auto stopped = host.decide(31'000);
  CHECK(std::string{stopped->stops[0]->cause} == "priority");
  CHECK(stopped->stops[0]->leaves_job == ACCELSCHED_JOB_WAITING);
  CHECK(stopped->starts[0]->run.job == urgent);
  message_of(ACCELSCHED_IGNORED, accelsched_scheduler_vacated, host.scheduler, 31'000,
             asked->reclaims[0]->id);
}

TEST_CASE_METHOD(CManager, "C: quotas and maintenance hold jobs back, and say so") {
  const accelsched_amount one_gpu{"gpu", 1, 0};
  auto queue = make<accelsched_queue_spec>();
  queue.name = "lab";
  queue.limit = &one_gpu;
  queue.limit_count = 1;
  ok(accelsched_scheduler_set_queue, scheduler, &queue);
  auto window = initialised(accelsched_reservation_spec_init);
  window.is_maintenance = 1;
  window.nodes = &node;
  window.node_count = 1;
  const accelsched_id closed = id_from(accelsched_scheduler_reserve, scheduler, 0, &window);

  auto terms = initialised(accelsched_job_terms_init);
  terms.queue = "lab";
  submit({1, 1}, &terms);
  const accelsched_id second = submit({1, 1}, &terms);
  CHECK(decide()->start_count == 0);
  ok(accelsched_scheduler_cancel_reservation, scheduler, closed);
  CHECK(decide()->start_count == 1);
  CHECK_THAT(why(second), mentions("limit of queue 'lab'"));

  ok(accelsched_scheduler_lose_node, scheduler, 0, node);
  CHECK(std::string{decide()->stops[0]->cause} == "node_lost");
}

TEST_CASE_METHOD(CManager, "C: a framework launches a task on an offer, once") {
  auto framework = make<accelsched_framework_spec>();
  framework.queue = "spark";
  id_from(accelsched_offers_add_framework, scheduler, &framework);
  const auto offered = decide();
  const accelsched_offer& offer = *offered->offers[0];
  CHECK(offer.firm->grant_count == 2);

  CRequest request{2, 0.5};
  auto task = make<accelsched_offered_task>();
  task.firm = request;
  const auto started = result_of<accelsched_decisions>(accelsched_offers_accept, scheduler, 0,
                                                       offer.id, &task, 1U, ACCELSCHED_UNSET);
  CHECK(started->starts[0]->members->placements[0]->grants[0].share == 0.5);
  message_of(ACCELSCHED_IGNORED, accelsched_offers_decline, scheduler, 0, offer.id, 0);
}

}  // namespace
TEST_CASE("C: a misspelt name is an error, and one that no node has is listed") {
  const CManager manager;
  accelsched_amount limit{"gpus", 1, 0};
  auto queue = make<accelsched_queue_spec>();
  queue.limit = &limit;
  queue.limit_count = 1;
  CHECK_THAT(message_of(ACCELSCHED_INVALID_INPUT, accelsched_scheduler_set_queue, manager.scheduler,
                        &queue),
             mentions("'gpu'?"));
  const accelsched_usage* usage = nullptr;
  message_of(ACCELSCHED_INVALID_INPUT, accelsched_cluster_usage,
             accelsched_scheduler_cluster(manager.scheduler), "gpus", &usage);
  limit.name = "tpu";
  ok(accelsched_scheduler_set_queue, manager.scheduler, &queue);
  const auto unknown =
      result_of<accelsched_unknown_names>(accelsched_scheduler_unknown_names, manager.scheduler);
  REQUIRE(unknown->count == 1);
  CHECK(std::string(unknown->names[0]) == "tpu");
}

TEST_CASE("C: a MIG instance counts as its part of the card") {
  const CManager manager;
  CNode sliced{"b", 8, 2};
  sliced.devices[0].part_of_card = 0.5;
  sliced.devices[1].model = "A100-40GB MIG 2g.10gb";
  id_from(accelsched_scheduler_add_node, manager.scheduler, sliced.get());
  CHECK(result_of<accelsched_usage>(accelsched_cluster_usage,
                                    accelsched_scheduler_cluster(manager.scheduler), "gpu")
            ->capacity == 2.75);
}

}  // namespace accelsched::test
