#include <algorithm>
#include <functional>

#include <accelsched/io/snapshot.hpp>
#include <accelsched/sim/random.hpp>

#include "administrator.hpp"
#include "moods.hpp"
#include "oracles.hpp"
#include "specs.hpp"
#include "steward.hpp"
#include "storm.hpp"

namespace accelsched::storm {
namespace {

/// Far more than any scenario needs: in all, and in a row with no event and no time between.
constexpr std::size_t max_decisions = 20'000;
constexpr std::size_t max_hasty_calls = 10;
constexpr int first_offered_task = 100;

/// The host: it reports the scenario's events, runs the jobs, and keeps the ledger.
class Player {
 public:
  Player(const Scenario& scenario, const Weather& weather, Verdicts* verdicts)
      : scenario_(scenario),
        weather_(weather),
        verdicts_(verdicts),
        ledger_(scenario.settings),
        scheduler_(options(), order_of(scenario.settings), policy()) {}

  Transcript play() && {
    try {
      for (const Event& event : scenario_.events) {
        mail_.emplace(Time{ledger_.beats(event.at)},
                      [&] { std::visit([this](const auto& what) { apply(what); }, event.what); });
      }
      mail_.emplace(mail_.empty() ? Time{} : mail_.rbegin()->first,
                    [this] { administrator_.remove_frameworks(); });
      run_to_rest();
      clear_the_sky();
      run_to_rest();
      check_nothing_is_left();
      if (verdicts_ != nullptr) ++verdicts_->applied[index_of(Oracle::no_exception)];
    } catch (const Violation& violation) {
      transcript_.fault = {violation.oracle, now(), violation.message};
    } catch (const std::exception& error) {
      transcript_.fault = {Oracle::no_exception, now(), error.what()};
    }
    transcript_.counters = scheduler_.counters();
    return std::move(transcript_);
  }

 private:
  [[nodiscard]] Time now() const { return ledger_.now; }

  void expect(Oracle oracle, bool holds, const char* fault) {
    if (verdicts_ != nullptr) verdicts_->expect(oracle, holds, [&] { return fault; });
  }

  // The scheduler

  std::function<void()> sulk() {
    return [this] {
      if (moods_.below(weather_.tantrum_odds) == 0) throw Tantrum{};
    };
  }

  SchedulerOptions options() {
    SchedulerOptions options = options_of(scenario_.settings);
    options.observer = weather_.observer;
    options.use_caches = weather_.use_caches;
    if (weather_.sabotage != nullptr) weather_.sabotage(options);
    if (weather_.tantrum_odds != 0) make_moody(options, sulk());
    return options;
  }

  AnyPolicy policy() {
    if (weather_.tantrum_odds != 0) return MoodyLookahead{{}, sulk()};
    return policy_of(scenario_.settings);
  }

  auto persist(auto action) {
    for (;; ++transcript_.tantrums) {
      try {
        return action();
      } catch (const Tantrum&) {
        continue;
      }
    }
  }

  void restart_from(const io::Snapshot& snapshot) {
    const AnyOrder order = order_of(scenario_.settings);
    scheduler_ = weather_.renews_ids
                     ? io::restore_scheduler(snapshot, now(), options(), order, policy())
                     : io::restore_for_replay(snapshot, options(), order, policy());
  }

  void restart_if_due() {
    if (weather_.restarts_every != 0 && ledger_.decisions % weather_.restarts_every == 0)
      restart_from(io::snapshot_of(scheduler_));
  }

  // Time

  /// A defragmentation policy may ask to be called for ever, so its calls alone are no activity.
  [[nodiscard]] bool is_at_rest() const {
    const auto is_busy = [&](const Job* job) {
      return job->run || (job->due > now() && job->due != doomsday);
    };
    const auto will_change = [&](const Window& window) {
      return window.end != doomsday || window.start > now();
    };
    const bool is_idle = scenario_.settings.defrag != Settings::Defragmentation::off &&
                         next_call_ > now() && std::ranges::none_of(ledger_.jobs, is_busy) &&
                         std::ranges::none_of(ledger_.windows, will_change);
    return mail_.empty() && (!next_call_ || is_idle);
  }

  void run_to_rest() {
    while (!is_at_rest()) {
      const Time next = mail_.empty() ? doomsday : mail_.begin()->first;
      ledger_.now = std::max(now(), std::min(next, next_call_.value_or(doomsday)));
      for (; !mail_.empty() && mail_.begin()->first <= now(); ++ledger_.calls)
        mail_.extract(mail_.begin()).mapped()();
      const bool has_decided = decide();
      if (has_decided && scenario_.settings.decides_twice) decide();
      // These need no answer, so they get no `decide` of their own.
      for (const RunId run : std::exchange(confirmations_, {})) {
        confirm(run);
        ++ledger_.calls;
      }
    }
    if (verdicts_ != nullptr && (is_sky_clear_ || !scenario_.settings.is_opaque))
      ProgressOracles::check_rest({ledger_, transcript_.decided.back(), answers_, {}}, *verdicts_);
  }

  void clear_the_sky() {
    is_sky_clear_ = true;
    if (ledger_.jobs.empty() && ledger_.windows.empty()) return;
    mail_.emplace(now() + ledger_.beats(1), [this] {
      administrator_.lift_restrictions();
      steward_.release_all();
    });
  }

  void check_nothing_is_left() {
    for (const Job* job : ledger_.jobs) scheduler_.cancel(now(), job->id);
    const Decisions last = persist([&] { return scheduler_.decide(now()); });
    transcript_.decided.push_back(last);
    const SchedulerCounters& counters = scheduler_.counters();
    const QueueStatus status = scheduler_.status("");
    expect(Oracle::rest,
           counters.waiting + counters.running == 0 && scheduler_.cluster().allocated().is_zero() &&
               status.used.empty() && status.borrowed.empty() && scheduler_.drains().empty() &&
               last.stops.empty() &&
               (!last.next_call || scenario_.settings.defrag != Settings::Defragmentation::off),
           "something is left when every job has gone");
  }

  // Decisions

  /// Returns whether anything was started, stopped or reclaimed.
  bool decide() {
    const bool is_hasty = ledger_.calls == 0 && !transcript_.times.empty() &&
                          now() - transcript_.times.back() <= Duration{1};
    hasty_calls_ = is_hasty ? hasty_calls_ + 1 : 0;
    if (hasty_calls_ > max_hasty_calls) throw Violation{Oracle::rest, "the scheduler spins"};
    if (ledger_.decisions > max_decisions) throw Violation{Oracle::rest, "the storm never ends"};
    restart_if_due();
    steward_.prepare();
    const Decisions& made =
        transcript_.decided.emplace_back(persist([&] { return scheduler_.decide(now()); }));
    transcript_.times.push_back(now());
    restart_if_due();
    next_call_ = made.next_call;
    ledger_.carry_out(made);
    steward_.follow(made);
    forget_met_reclaims();
    if (weather_.after_decide) weather_.after_decide(scheduler_);
    const bool is_compared = ledger_.decisions % explained_every == 0;
    const bool is_judged = verdicts_ != nullptr && (is_compared || !is_idle_review(made));
    if (is_compared || is_judged) ask_why(is_compared);
    if (is_judged) judge(made);
    ledger_.turn_page();

    for (const Start& start : made.starts) launch(start);
    for (const Stop& stop : made.stops) {
      if (stop.reclaim) send(chance(15, 5), [this, id = *stop.reclaim] { vacate(id); });
    }
    for (const Reclaim& reclaim : made.reclaims) pass_on(reclaim);
    for (const Offer& offer : made.offers) send(0, [this, id = offer.id] { answer(id); });
    return !made.starts.empty() || !made.stops.empty() || !made.reclaims.empty();
  }

  /// A reclaim of some members ends without a word when they have gone.
  void forget_met_reclaims() {
    std::erase_if(ledger_.reclaims, [&](const Reclaim& open) {
      const Job* job = ledger_.find(open.run);
      expect(Oracle::books, job != nullptr, "a reclaim names a run that is over");
      if (job == nullptr) return true;
      if (scheduler_.reclaim(open.id) != nullptr) return false;
      const auto is_named = [&](const Held& held) {
        return std::ranges::binary_search(open.allocations, held.id);
      };
      expect(Oracle::books, std::ranges::none_of(job->run->members, is_named),
             "a reclaim has ended, and the host was not told");
      return true;
    });
  }

  /// A defragmentation policy asks for hundreds of calls in which nothing happens.
  [[nodiscard]] bool is_idle_review(const Decisions& made) const {
    return scenario_.settings.defrag != Settings::Defragmentation::off && ledger_.calls == 0 &&
           made == Decisions{.next_call = made.next_call} && ledger_.reclaims.empty() &&
           scheduler_.drains().empty();
  }

  void ask_why(bool is_compared) {
    std::vector<Answer> before = std::exchange(answers_, {});
    // "Never" is costly to work out, and holds until something changes.
    const bool keeps_never =
        std::exchange(asked_after_, ledger_.changes) == ledger_.changes && !is_compared;
    detail::Hasher digest;
    for (const Job* job : ledger_.jobs) {
      if (job->run || scheduler_.status(job->id).is_stopping) continue;
      const auto last = std::ranges::find(before, job, &Answer::job);
      if (keeps_never && last != before.end() && last->wait.reason == Wait::Reason::never) {
        answers_.push_back(std::move(*last));
        continue;
      }
      std::optional<Wait> wait = persist([&] { return scheduler_.why(job->id); });
      if (!wait) throw Violation{Oracle::books, job->name() + " is not waiting"};
      digest.add(static_cast<std::uint64_t>(wait->reason)).add(wait->reservation);
      digest.add(wait->estimated_start.value_or(doomsday).time_since_epoch().count());
      for (const std::optional<JobId>& named : {wait->behind, wait->held_for})
        digest.add(static_cast<std::uint64_t>(owner_of(named.value_or(JobId{}))));
      if (wait->quota) digest.add(wait->quota->queue).add(wait->quota->available.units());
      for (const Shortfall& each : wait->refusal.value_or(Refusal{}).shortfalls)
        digest.add(each.resource).add(each.best.units()).add(std::uint64_t{each.nodes});
      answers_.push_back({job, std::move(*wait)});
    }
    if (is_compared) transcript_.explained.push_back(digest.value());
  }

  void judge(const Decisions& made) {
    const std::vector<Drain> drains = scheduler_.drains();
    const Outlook outlook{ledger_, made, answers_, drains};
    check_safety(outlook, scheduler_, *verdicts_);
    if (weather_.tantrum_odds != 0) return;
    const bool has_trials = scenario_.settings.backfill == Settings::Passing::trial;
    if (has_trials) check_trials(outlook, scheduler_, *verdicts_);
    if (scenario_.settings.is_opaque) return check_stops_are_bounded(outlook, *verdicts_);
    evictions_.check(outlook, *verdicts_);
    if (has_trials) return;  // the other oracles take every run to keep its room to its end
    progress_.check(outlook, *verdicts_);
    check_victims(outlook, *verdicts_);
    check_retries(outlook, *verdicts_);
    waits_.check(outlook, *verdicts_);
  }

  // Messages from jobs and frameworks

  /// The same whatever else the scenario holds, so that shrinking it disturbs little.
  [[nodiscard]] int chance(int bound, int topic) const {
    const auto time = static_cast<std::uint64_t>(now().time_since_epoch().count());
    sim::Random random{scenario_.settings.salt + 1000 * (time + static_cast<std::uint64_t>(topic))};
    return static_cast<int>(random.below(static_cast<std::size_t>(bound)));
  }

  /// In bad mail a message is late, and may come again much later.
  void send(int after, const std::function<void()>& message) {
    const bool is_bad = scenario_.settings.has_bad_mail;
    mail_.emplace(now() + ledger_.beats(after + (is_bad ? chance(4, after) : 0)), message);
    if (is_bad && chance(3, after + 1) == 0)
      mail_.emplace(now() + ledger_.beats(after + 4 + chance(60, after + 2)), message);
  }

  void launch(const Start& start) {
    if (start.joins) return;
    const RunId run = start.run;
    const Submit& spec = ledger_.find(run.job)->spec;
    const int nth_run = ++run_counts_[run.job] - spec.taken_back;
    if (nth_run <= 0) {
      return send(0, [this, run] {
        if (Job* job = ledger_.find(run)) steward_.take_back(*job, run_counts_[run.job]);
      });
    }
    const int lag = nth_run == 1 ? spec.starts_after : 0;
    if (lag != 0 || (scenario_.settings.has_bad_mail && chance(4, spec.job) == 0)) {
      send(lag, [this, run] { confirm(run); });
    } else if (scenario_.settings.start_timeout) {
      confirmations_.push_back(run);
    }
    for (int lost = 0; nth_run == 1 && lost < spec.lost_members; ++lost) {
      const AllocationId member =
          start.allocations.at(static_cast<std::size_t>(lost) % start.allocations.size());
      send(lag + (spec.runs_for + 2) / 3, [this, run, member] { fail_member(run, member); });
    }
    if (nth_run <= spec.failures) {
      send(lag + (spec.runs_for + 1) / 2,
           [this, run] { end(run, scheduler_.failed(now(), run), true); });
    } else {
      send(lag + spec.runs_for, [this, run] { end(run, scheduler_.finished(now(), run), false); });
    }
  }

  void confirm(RunId run) {
    Job* job = ledger_.find(run);
    if (!heeds(scheduler_.started(now(), run), job != nullptr)) return;
    if (std::exchange(job->run->started, now()) != now()) ++ledger_.late_starts_and_ends;
  }

  /// Returns whether the ledger is to follow the message.
  bool heeds(bool is_heeded, bool is_live) {
    // A run that is stopping is over for the ledger, but not yet for the scheduler.
    if (!is_live && !scenario_.settings.confirm_stops)
      expect(Oracle::stale_events, !is_heeded, "a late message is heeded");
    return is_heeded && is_live;
  }

  /// A run that fails after it was asked to leave has been stopped for that cause.
  void count_if_reclaimed(Job& job, RunId run) const {
    const auto asked = std::ranges::find_if(
        ledger_.reclaims, [&](const Reclaim& open) { return open.run == run && open.whole; });
    if (asked == ledger_.reclaims.end()) return;
    if (is_preemption(asked->cause)) ++job.times_preempted;
    if (asked->cause == Cause::defragmentation) ++job.times_drained;
  }

  void end(RunId run, bool is_heeded, bool has_failed) {
    Job* job = ledger_.find(run);
    if (is_heeded) note_if_succeeded(*ledger_.find(run.job));
    if (!heeds(is_heeded, job != nullptr)) return;
    if (has_failed) Ledger::note_failure(*job, nodes_of(job->run->members));
    if (has_failed) count_if_reclaimed(*job, run);
    ledger_.end(*job, has_failed ? scheduler_.state(job->id) : JobState::gone);
  }

  void note_if_succeeded(Job& job) const {
    const std::optional<JobEnding> ending = scheduler_.status(job.id).ending;
    job.has_succeeded = ending && !ending->cause;
  }

  void fail_member(RunId run, AllocationId member) {
    if (steward_.is_dying(member)) return;
    Job* job = ledger_.find(run);
    if (!heeds(scheduler_.member_failed(now(), member), job != nullptr)) return;
    const std::size_t node = std::ranges::find(job->run->members, member, &Held::id)->node;
    Ledger::note_failure(*job, only(node));
    if (scheduler_.state(job->id) != JobState::running) count_if_reclaimed(*job, run);
    if (!job->spec.loses_nodes) return;
    administrator_.apply(NodeChange{NodeChange::Kind::cordon, node});
    send(job->spec.runs_for, [this, node] {
      administrator_.apply(NodeChange{NodeChange::Kind::uncordon, node});
    });
  }

  void pass_on(const Reclaim& reclaim) {
    const std::optional<int> leaves_after = ledger_.find(reclaim.run)->spec.leaves_after;
    const ReclaimId id = reclaim.id;
    if (!leaves_after) {
      if (!reclaim.enforced || scenario_.settings.has_bad_mail)
        send(1, [this, id] { decline(id); });
      return;
    }
    if (scenario_.settings.has_bad_mail)
      send(0, [this, id] { scheduler_.answer(now(), id, true); });
    send(*leaves_after, [this, id] { vacate(id); });
  }

  void vacate(ReclaimId id) {
    const Reclaim* open = ledger_.find(id);
    if (heeds(scheduler_.vacated(now(), id), open != nullptr))
      ledger_.vacate(Reclaim{*open}, scheduler_.state(open->run.job));
  }

  void decline(ReclaimId id) {
    if (!heeds(scheduler_.answer(now(), id, false), ledger_.find(id) != nullptr)) return;
    std::erase_if(ledger_.reclaims,
                  [&](const Reclaim& open) { return open.id == id && !open.enforced; });
  }

  void answer(OfferId id) {
    const auto offer = std::ranges::find(ledger_.offers, id, &OpenOffer::id);
    const bool is_open = offer != ledger_.offers.end();
    const std::uint32_t generation = weather_.renews_ids ? 0 : id.generation;
    const auto topic = static_cast<int>(8 * (id.slot + max_nodes * generation));
    if (is_open && chance(8, topic) == 0) return;  // it is left to expire
    if (!is_open || chance(2, topic + 1) == 0 || !accept(*offer, topic))
      heeds(scheduler_.offers().decline(now(), id, ledger_.beats(30)), is_open);
    std::erase_if(ledger_.offers, [&](const OpenOffer& open) { return open.id == id; });
  }

  bool accept(const OpenOffer& offer, int topic) {
    const Submit spec{.job = first_offered_task + offered_tasks_,
                      .shape = {.workers = {1, 1, chance(3, topic + 2) * whole_gpu / 2}},
                      .queue = offer.queue,
                      .on_failure = OnFailure::give_up,
                      .best_effort = chance(3, topic + 3) == 0,
                      .runs_for = 1 + chance(40, topic + 4)};
    OfferedTask task;
    (spec.best_effort ? task.revocable : task.firm) = gang_of(spec.shape).roles[0].request;
    const auto starts = scheduler_.offers().accept(now(), offer.id, {&task, 1}, ledger_.beats(30));
    if (!starts) return false;
    ++offered_tasks_;
    enter(spec, starts->front().run.job);
    ledger_.start(starts->front());
    if (verdicts_ != nullptr) check_arrival(ledger_, ledger_.arrivals.back(), *verdicts_);
    ledger_.arrivals.pop_back();
    launch(starts->front());
    return true;
  }

  // The scenario's events

  void enter(const Submit& spec, JobId id) {
    transcript_.job_names[id] = ledger_.submit(spec, id).name();
  }

  void apply(const Submit& spec) {
    administrator_.make_sure_of(spec.queue);
    JobTerms terms = terms_of(spec, now(), scenario_.settings.beat);
    if (const Job* first = spec.after ? ledger_.numbered(*spec.after) : nullptr)
      terms.after = {first->id};
    enter(spec, scheduler_.submit_gang(now(), gang_of(spec.shape), std::move(terms)));
  }

  void apply(const JobEdit& edit) {
    if (edit.kind == JobEdit::Kind::queue)
      administrator_.make_sure_of(static_cast<std::size_t>(edit.value));
    if (const std::optional<Start> adopted = steward_.apply(edit)) launch(*adopted);
  }

  void apply(const Intrusion& intrusion) {
    if (const std::optional<RunId> run = steward_.apply(intrusion))
      send(intrusion.lasts, [this, run] { scheduler_.finished(now(), *run); });
  }

  void apply(const JobChange& change) {
    const auto found = std::ranges::find_if(
        ledger_.jobs, [&](const Job* job) { return job->spec.job == change.job; });
    if (found == ledger_.jobs.end()) return;
    Job& job = **found;
    if (change.kind == JobChange::Kind::cancel) {
      if (!scheduler_.cancel(now(), job.id)) return;
      ++ledger_.cancellations;
      return ledger_.end(job, JobState::gone);
    }
    if (!job.run) return;
    if (change.kind == JobChange::Kind::report_use) return report_use(job, change.halves);
    const Held held = job.run->members[change.member % job.run->members.size()];
    if (change.kind == JobChange::Kind::member_failed) {
      fail_member({job.id, job.attempts}, held.id);
    } else if (scheduler_.member_finished(now(), held.id)) {
      job.run->is_winding_down = true;
      ledger_.shrink(job, {&held.id, 1});
      note_if_succeeded(job);
      if (scheduler_.state(job.id) == JobState::gone) ledger_.end(job, JobState::gone);
    }
  }

  void report_use(Job& job, int halves) {
    job.run->is_measured = true;
    for (const Held& held : job.run->members) {
      UseSample sample{{cpus(Quantity::ratio(held.cpus, 2) * halves)}};
      for (std::size_t device = 0; device < max_gpus_per_node; ++device) {
        if (has(held.devices, device))
          sample.devices.push_back({device, Quantity::ratio(held.share / 2, whole_gpu) * halves});
      }
      scheduler_.report_use(now(), held.id, std::move(sample));
    }
  }

  void apply(const auto& change) { administrator_.apply(change); }

  void apply(const Restart& /*restart*/) {
    if (!weather_.restarts) return;
    const io::Snapshot snapshot = io::snapshot_of(scheduler_);
    transcript_.snapshots.push_back(snapshot.bytes);
    restart_from(snapshot);
  }

  const Scenario& scenario_;
  const Weather& weather_;
  Verdicts* verdicts_;
  sim::Random moods_{1};
  Ledger ledger_;
  Scheduler scheduler_;
  Administrator administrator_{scheduler_, ledger_};
  Steward steward_{scheduler_, ledger_};
  Transcript transcript_;
  bool is_sky_clear_ = false;

  std::multimap<Time, std::function<void()>> mail_;
  std::vector<RunId> confirmations_;
  std::map<JobId, int> run_counts_;
  std::optional<Time> next_call_;
  std::size_t hasty_calls_ = 0;
  std::vector<Answer> answers_;
  /// The ledger's count of changes when those were given.
  std::size_t asked_after_ = 0;
  int offered_tasks_ = 0;

  ProgressOracles progress_;
  EvictionOracles evictions_;
  WaitOracles waits_;
};

}  // namespace

Transcript play(const Scenario& scenario, const Weather& weather, Verdicts* verdicts) {
  return Player{scenario, weather, verdicts}.play();
}

}  // namespace accelsched::storm
