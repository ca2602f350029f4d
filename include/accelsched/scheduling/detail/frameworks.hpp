#pragma once

#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <accelsched/placement/policies/best_fit.hpp>
#include <accelsched/scheduling/detail/intake.hpp>
#include <accelsched/scheduling/detail/offer_round.hpp>
#include <accelsched/scheduling/detail/runs.hpp>

namespace accelsched::detail {

/// Carries out what frameworks ask, and their answers to offers.
class Frameworks {
 public:
  Frameworks(Books& books, Intake& intake, Lines& lines, Runs& runs, OfferBook& book,
             OfferRound& round)
      : books_(books), intake_(intake), lines_(lines), runs_(runs), book_(book), round_(round) {}

  FrameworkId add(FrameworkSpec spec) {
    if (spec.queue.empty()) throw InvalidInput("a framework needs a queue of its own");
    if (!spec.wants_devices && !spec.min_offer.devices.empty())
      throw InvalidInput("a framework that wants no devices cannot need one");
    books_.queues.meter.demand_of(gang_of(1, spec.min_offer));  // throws on a wrong unit
    Queue& queue = books_.queues.made(spec.queue);
    if (std::exchange(queue.has_framework, true))
      throw InvalidInput("queue '" + spec.queue + "' has a framework already");
    const FrameworkId id = book_.frameworks.next_id();
    book_.frameworks.insert({id, std::move(spec), &queue});
    book_.framework_ids.insert(id);
    round_.look_at_every_node();
    return id;
  }

  void remove(Framework& framework) {
    suppress(framework);
    for (const OfferId id : book_.to(framework.id)) book_.rescind(id);
    book_.lift_filters(framework);
    framework.queue->has_framework = false;
    book_.framework_ids.erase(framework.id);
    book_.frameworks.erase(framework.id);
  }

  void suppress(Framework& framework) {
    framework.is_suppressed = true;
    drop_claim(framework);
  }

  void revive(Framework& framework) {
    framework.is_suppressed = false;
    book_.lift_filters(framework);
    round_.look_at_every_node();
  }

  void claim(Framework& framework, const Request& request, std::int32_t priority) {
    const Gang gang = gang_of(1, request);
    const Job* old = books_.jobs.find(framework.claim);
    if (old != nullptr && old->work->gang == gang && old->terms.priority == priority)
      return;  // keeps its place
    const JobId id =
        intake_.admit(gang, {.queue = framework.queue->name, .priority = priority}, framework.id);
    drop_claim(framework);
    framework.claim = id;
  }

  void drop_claim(Framework& framework) {
    Job* job = books_.jobs.find(std::exchange(framework.claim, {}));
    if (job == nullptr) return;
    if (job->phase != Job::Phase::running) lines_.leave(*job);
    runs_.retire(*job);
  }

  /// A claim that could start gets an offer instead. The pass still reads the job, so it goes
  /// later.
  void meet_claim(Job& job, const Placement& room) {
    lines_.leave(job);
    job.phase = Job::Phase::running;
    book_.make(book_.frameworks[job.claimant->slot],
               {{.node = room.node, .firm = room, .revocable = {.node = room.node}}});
    met_.push_back(*job.claimant);
  }

  void drop_met_claims() {
    for (const FrameworkId id : std::exchange(met_, {})) drop_claim(book_.frameworks[id.slot]);
  }

  void decline(OfferId id, Duration refuse_for) {
    const Offer offer = book_.take(id).offer;
    book_.refuse(book_.frameworks[offer.framework.slot], offer.firm, offer.revocable, offer.node,
                 refuse_for);
  }

  Outcome<std::vector<Start>> accept(OfferId id, std::span<const OfferedTask> tasks,
                                     Duration refuse_for) {
    Offer left = book_.find(id)->offer;
    Framework& framework = book_.frameworks[left.framework.slot];
    std::vector<Launch> launches;
    for (const OfferedTask& task : tasks) launches.push_back(launch_of(task, *framework.queue));
    if (!book_.is_covered(*book_.find(id))) {
      book_.rescind(id);
      return refusal_by(Rule::stale);
    }
    for (std::size_t at = 0; at < tasks.size(); ++at) {
      if (auto refusal = seat(tasks[at], left, launches[at])) return std::move(*refusal);
    }

    const bool is_slack = book_.take(id).is_slack;
    std::vector<Start> starts;
    for (Launch& launch : launches) {
      Job& job = books_.jobs[intake_.admit(launch.gang, launch.terms, {}, launch.key).slot];
      job.is_from_offer = true;
      std::optional<std::vector<Placement>> from_slack;
      if (!is_nothing(launch.revocable)) from_slack = {is_slack ? launch.revocable : Placement{}};
      runs_.start(job, {{0, std::move(launch.whole)}}, from_slack);
      starts.push_back(std::move(books_.decisions.starts.back()));
      books_.decisions.starts.pop_back();
    }
    book_.refuse(framework, left.firm, left.revocable, left.node, refuse_for);
    return starts;
  }

 private:
  struct Launch {
    Gang gang;
    JobTerms terms;
    OrderKey key{};
    Placement whole{};
    Placement revocable{};
  };

  Launch launch_of(const OfferedTask& task, const Queue& queue) {
    const auto reject = [](std::string_view name) {
      throw InvalidInput("a task cannot have both firm and revocable " + std::string(name));
    };
    if (!task.firm.fallbacks.empty() || !task.revocable.fallbacks.empty() ||
        !task.terms.key.empty() || task.terms.not_before) {
      throw InvalidInput("a task on an offer has no fallbacks, key or not_before");
    }
    Request both = task.firm;
    task.revocable.resources.for_each([&](std::string_view name, Amount amount) {
      if (both.resources.units_of(name) != 0) reject(name);
      both.resources.set({std::string(name), amount});
    });
    for (const DeviceRequest& request : task.revocable.devices) {
      if (both.devices.find(request.kind) != nullptr) reject(request.kind);
      both.devices.add(request);
    }
    Launch launch{gang_of(1, std::move(both)), task.terms};
    launch.terms.queue = queue.name;
    launch.terms.on_failure = OnFailure::give_up;
    Intake::expect_valid_terms(launch.terms);
    books_.queues.meter.demand_of(launch.gang);
    launch.key = intake_.key_of(launch.gang, launch.terms, books_.now());
    return launch;
  }

  /// Takes the task out of what is `left` of the offer.
  std::optional<Refusal> seat(const OfferedTask& task, Offer& left, Launch& launch) const {
    if (left.closes && (!task.terms.limit || books_.now() + *task.terms.limit > *left.closes)) {
      return Refusal{{{.rule = Rule::filter, .detail = "its closing before the task's limit"}}};
    }
    launch.whole.node = launch.revocable.node = left.node;
    const Outcome<Placement> firm = carve(task.firm, left.firm, launch.whole);
    if (!firm) return firm.refusal();
    const Outcome<Placement> revocable = carve(task.revocable, left.revocable, launch.whole);
    if (!revocable) return revocable.refusal();
    launch.revocable = *revocable;
    return std::nullopt;
  }

  /// Moves the request's part from `from` to `into`, and returns it.
  Outcome<Placement> carve(const Request& request, Placement& from, Placement& into) const {
    const Node& node = books_.cluster.node(from.node);
    if (const LabelRule* broken = broken_rule(request.labels, node.labels())) {
      return Refusal{{{.rule = Rule::labels, .detail = broken->key}}};
    }
    const Shape shape{request.resources, request.devices};
    const NodeState state = as_state(from, node.hardware());
    StateMemo memo;
    const Site site{node.hardware(), state, memo};
    BestFit tightest;
    const auto found = evaluate(tightest, shape, site);
    if (!found) {
      Tally tally;
      tally.add(explain(tightest, shape, site).value(), 1);
      Refusal refusal;
      tally.report(refusal, shape, 0);
      return refusal;
    }
    Placement part = placement_on(node.hardware(), shape, found->devices);
    part.node = from.node;
    for_each_gauge(part, node.hardware(), [&](const Gauge& gauge, std::int64_t units) {
      add_to(from, gauge, -units);
      add_to(into, gauge, units);
    });
    return part;
  }

  Books& books_;
  Intake& intake_;
  Lines& lines_;
  Runs& runs_;
  OfferBook& book_;
  OfferRound& round_;
  std::vector<FrameworkId> met_;
};

}  // namespace accelsched::detail
