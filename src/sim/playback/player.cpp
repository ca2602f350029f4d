// Makes a log's calls, and stands in for the host where the log leaves that out.

#include <accelsched/io/snapshot.hpp>
#include <accelsched/scheduling/detail/core.hpp>

#include "../../io/log/events.hpp"
#include "script.hpp"
#include "settings.hpp"
#include "steps.hpp"

namespace accelsched::sim {
namespace {

namespace calls = detail::calls;
namespace log = io::log;

/// Offers time out and defragmentation looks again for ever, so the scheduler may never be at rest.
constexpr std::size_t max_quiet_rounds = 200;
constexpr std::size_t max_own_rounds = 100'000;
constexpr std::size_t own_rounds_per_line = 10;

std::vector<std::string> entries_of(const std::vector<log::Decision>& decisions,
                                    std::optional<Time> next_call) {
  std::vector<std::string> entries;
  entries.reserve(decisions.size() + 1);
  for (const log::Decision& decision : decisions) entries.push_back(dump(to_json(decision)));
  if (next_call) entries.push_back(R"({"next_call": )" + dump(log::scalar(*next_call)) + '}');
  return entries;
}

class Player {
 public:
  Player(const Script& script, const PlaybackOptions& options, const StepListener& listener)
      : script_(script),
        options_(options),
        listener_(listener),
        rounds_left_(max_own_rounds + own_rounds_per_line * script.lines.size()) {}

  /// False once the time to stop has passed.
  bool play(const Script::Line& text) {
    const log::Json line = log::parse_json(text.text);
    if (log::is_header(line)) {
      if (scheduler_) decide_if_due();
      line_ = text.number;
      header_ = log::read_header(line);
      begin(nullptr);
      return true;
    }
    // Names are looked up only once all that comes before the line has happened.
    if (options_.until && text.at > options_.until) return false;
    if (text.at) advance_to(*text.at);
    line_ = text.number;
    log::Event event = log::read_event(line, names_);
    if (!event.call) {
      begin(&event.snapshot);
    } else if (!is_superseded(event)) {
      std::visit([&](auto& call) { attempt(call, event); }, *event.call);
    }
    return true;
  }

  void play_out() {
    if (options_.until && decides_itself()) advance_to(*options_.until);
    decide_if_due();
    if (options_.until || options_.why) return;
    for (quiet_rounds_ = 0; is_busy(); decide_if_due()) advance_to(*next_moment());
  }

  Playback finish() {
    result_.time = now();
    result_.counters = scheduler_->counters();
    result_.cut_short = script_.cut_short;
    if (options_.why) result_.why = ask_about(*options_.why);
    return std::move(result_);
  }

 private:
  [[nodiscard]] Time now() const { return now_.value_or(Time{}); }
  [[nodiscard]] bool decides_itself() const { return header_.auto_decide || is_adrift_; }

  void begin(const std::string* snapshot) {
    auto [options, order, policy] = settings_for(header_, options_);
    if (snapshot != nullptr) {
      scheduler_ = io::restore_scheduler({*snapshot}, options, order, policy);
    } else {
      scheduler_.emplace(options, order, policy);
    }
    const detail::SchedulerCore& core = detail::core_of(*scheduler_);
    names_ = {&core};
    keys_ = core.jobs_by_key();
    now_ = core.now() != detail::min_time ? std::optional{core.now()} : std::nullopt;
    runs_for_.clear();
    ends_.clear();
    recorded_ends_.clear();
    next_call_.reset();
    is_adrift_ = false;
    is_due_ = snapshot != nullptr;
    if (snapshot != nullptr) tell("snapshot", {}, "the scheduler is restored from the log");
  }

  // Time

  [[nodiscard]] std::optional<Time> next_moment() const {
    std::optional<Time> next = decides_itself() ? next_call_ : std::nullopt;
    if (!ends_.empty()) next = std::min(next.value_or(Time::max()), ends_.begin()->first);
    return next;
  }

  [[nodiscard]] bool is_busy() const {
    if (!decides_itself() || !next_moment()) return false;
    return !ends_.empty() || names_.core->has_deadlines() ||
           (scheduler_->counters().waiting > 0 && quiet_rounds_ < max_quiet_rounds);
  }

  /// The last moment is left open, so that one `decide` sees all that happens in it.
  void advance_to(Time time) {
    while (now_ && *now_ < time) {
      decide_if_due();
      enter(std::clamp(next_moment().value_or(time), *now_, time));
    }
    enter(std::max(time, now_.value_or(time)));
  }

  void enter(Time moment) {
    is_due_ = is_due_ || now_ != moment || (next_call_ && *next_call_ <= moment);
    now_ = moment;
    while (!ends_.empty() && ends_.begin()->first <= moment) {
      const RunId run = ends_.extract(ends_.begin()).mapped();
      if (!is_running(run)) continue;
      scheduler_->finished(moment, run);
      tell("finish", names_.name_of(run.job), {});
      is_due_ = true;
    }
  }

  void decide_if_due() {
    if (!is_due_ || !decides_itself()) return;
    if (rounds_left_-- == 0) {
      throw InvalidInput("by " + detail::in_seconds(now().time_since_epoch()) +
                         " s the scheduler has asked for over 100,000 calls; shorten the times");
    }
    decide();
  }

  Decisions decide() {
    Decisions decisions = scheduler_->decide(now());
    is_due_ = false;
    next_call_ = decisions.next_call;
    const bool is_quiet = decisions.starts.empty() && decisions.stops.empty();
    quiet_rounds_ = is_quiet ? quiet_rounds_ + 1 : 0;
    if (options_.on_decide) options_.on_decide(now(), decisions);
    carry_out(decisions);
    return decisions;
  }

  void carry_out(const Decisions& decisions) {
    if (listener_) {
      for (log::Decision& it : log::named(decisions, names_))
        listener_({now(), line_, std::move(it)});
    }
    // Or the replay would wait for the end of a run that is over.
    while (!ends_.empty() && !is_running(ends_.begin()->second)) ends_.erase(ends_.begin());
    for (const Start& start : decisions.starts) {
      if (start.joins) continue;
      if (header_.rest.start_timeout && (is_adrift_ || runs_for_.contains(start.run.job)))
        scheduler_->started(now(), start.run);
      if (const auto given = runs_for_.find(start.run.job); given != runs_for_.end()) {
        ends_.emplace(now() + given->second, start.run);
      } else if (const auto time = recorded_run_time(start.run.job)) {
        (is_adrift_ ? ends_ : recorded_ends_).emplace(now() + *time, start.run);
      }
    }
  }

  [[nodiscard]] bool is_running(RunId run) const { return scheduler_->run_of(run.job) == run; }

  // After a difference

  [[nodiscard]] std::optional<Duration> recorded_run_time(JobId job) const {
    const auto found = script_.run_times.find(names_.jobs.name_of(job));
    return found != script_.run_times.end() ? std::optional{found->second} : std::nullopt;
  }

  /// The host called `decide`, and saw jobs end, at times that no longer follow.
  [[nodiscard]] bool is_superseded(const log::Event& event) const {
    if (!is_adrift_) return false;
    if (const auto* call = std::get_if<calls::Finished>(&*event.call))
      return recorded_run_time(call->run.job).has_value();
    if (const auto* call = std::get_if<calls::Started>(&*event.call)) return !is_running(call->run);
    return event.name == "decide";
  }

  void compare(const Decisions& decisions, const log::Notes& notes) {
    const auto recorded = entries_of(*notes.decisions, notes.next_call);
    const auto replayed = entries_of(log::named(decisions, names_), decisions.next_call);
    const auto [old_one, new_one] =
        std::mismatch(recorded.begin(), recorded.end(), replayed.begin(), replayed.end());
    is_adrift_ = recorded != replayed;
    if (is_adrift_) ends_.merge(recorded_ends_);
    if (is_adrift_ && header_.rest.start_timeout) {
      for (const Start& start : decisions.starts) scheduler_->started(now(), start.run);
    }
    if (result_.difference) return;
    if (!is_adrift_) {
      ++result_.matched;
      return;
    }
    result_.difference = {line_, old_one != recorded.end() ? *old_one : "null",
                          new_one != replayed.end() ? *new_one : "null"};
  }

  // Calls

  template <class Call>
  void attempt(Call& call, const log::Event& event) {
    if constexpr (requires { call.now; }) call.now = now();
    is_due_ = true;
    try {
      make(call, event);
    } catch (const InvalidInput& error) {
      if (!is_adrift_) throw;
      refused(event, error.what());  // it made sense in the recording
    }
  }

  template <class Call>
  void make(const Call& call, const log::Event& event) {
    take(call, detail::core_of(*scheduler_).make(call), event);
  }

  void make(const calls::Decide& /*call*/, const log::Event& event) {
    const Decisions decisions = decide();
    if (event.notes.decisions) compare(decisions, event.notes);
  }

  void make(const calls::AddNode& call, const log::Event& event) {
    for (std::uint32_t number = 0; number < event.notes.count.value_or(1); ++number) {
      NodeSpec spec = call.spec;
      if (event.notes.count) spec.name += std::to_string(number);
      scheduler_->add_node(std::move(spec));
    }
  }

  template <class Call>
  void take(const Call& call, bool was_heeded, const log::Event& event) {
    if (!was_heeded) return tell("ignored", {}, std::string(event.name) + " changes nothing");
    if constexpr (std::is_same_v<Call, calls::Finished>)
      tell("finish", names_.name_of(call.run.job), {});
  }

  void take(const calls::Submit& call, JobId job, const log::Event& event) {
    enrol(job, event.notes.names.front(), call.terms, event.notes);
  }

  static void take(const calls::AddFramework& /*call*/, FrameworkId /*id*/,
                   const log::Event& /*event*/) {}

  void take(const calls::ResizeNode& /*call*/, const std::optional<Refusal>& refusal,
            const log::Event& event) {
    if (refusal) refused(event, to_string(*refusal));
  }

  template <class Call>
  void take(const Call& call, const Outcome<ReservationId>& id, const log::Event& event) {
    std::string name;
    if constexpr (requires { call.window; }) name = call.window.name;
    if constexpr (requires { call.spec; }) name = call.spec.name;
    if (!event.notes.names.empty()) name = event.notes.names.front();
    names_.reservations.give(name, id ? *id : ReservationId{});
    if (!id) refused(event, to_string(id.refusal()));
  }

  void take(const calls::Accept& call, const Outcome<std::vector<Start>>& starts,
            const log::Event& event) {
    const std::vector<std::string>& names = event.notes.names;
    if (!names.empty() && names.size() != call.tasks.size())
      throw InvalidInput("'jobs' needs a name for each task");
    if (!starts) {
      for (const std::string& name : names) names_.jobs.give(name, {});
      const bool is_open = call.offer != OfferId{};
      return refused(event, is_open ? to_string(starts.refusal()) : "there is no such offer");
    }
    for (std::size_t at = 0; at < starts->size(); ++at) {
      const JobId job = (*starts)[at].run.job;
      enrol(job, names.empty() ? log::text_of(job) : names[at], call.tasks[at].terms, event.notes);
    }
    carry_out({.starts = *starts});
  }

  void enrol(JobId job, const std::string& name, const JobTerms& terms, const log::Notes& notes) {
    const JobId other = names_.jobs.given(name).value_or(job);
    if (other != job && scheduler_->state(other) != JobState::gone)
      throw InvalidInput("there is a job " + io::log::cited(name) + " already");
    names_.jobs.give(name, job);
    if (!terms.key.empty()) keys_[terms.key] = job;
    if (notes.runs_for) runs_for_[job] = *notes.runs_for;
  }

  // Reports

  void tell(std::string_view kind, log::Name job, std::string message) const {
    if (listener_) listener_({now(), line_, {}, kind, std::move(job), std::move(message)});
  }

  void refused(const log::Event& event, const std::string& cause) const {
    tell("refused", {}, std::string(event.name) + ": " + cause);
  }

  Playback::Answer ask_about(const std::string& name) {
    std::optional<JobId> job = names_.jobs.given(name);
    if (!job && keys_.contains(name)) job = keys_.at(name);
    if (const auto held = names_.jobs.find(name);
        !job && held && scheduler_->state(*held) != JobState::gone)
      job = held;  // it came with a snapshot
    if (!job) {
      throw InvalidInput("no job " + io::log::cited(name) + " has been submitted by " +
                         detail::in_seconds(now().time_since_epoch()) + " s");
    }
    Playback::Answer answer{name, scheduler_->state(*job), scheduler_->why(*job)};
    if (answer.wait && answer.wait->behind) answer.behind = names_.name_of(*answer.wait->behind);
    return answer;
  }

  const Script& script_;
  const PlaybackOptions& options_;
  const StepListener& listener_;
  Playback result_;
  std::size_t line_ = 0;
  std::size_t rounds_left_;
  std::size_t quiet_rounds_ = 0;

  log::Header header_;
  std::optional<Scheduler> scheduler_;
  log::Names names_;
  std::map<std::string, JobId> keys_;
  std::optional<Time> now_;
  std::optional<Time> next_call_;
  /// Whether anything has happened since the last `decide`.
  bool is_due_ = false;
  /// Whether its decisions have left the recorded ones.
  bool is_adrift_ = false;

  std::map<JobId, Duration> runs_for_;
  std::multimap<Time, RunId> ends_;
  /// The log reports these itself, unless the replay goes adrift.
  std::multimap<Time, RunId> recorded_ends_;
};

}  // namespace

Playback play_log(const io::TextFile& log, const PlaybackOptions& options,
                  const StepListener& listener) {
  if (options.until) detail::expect_valid(*options.until, "the time to stop at");
  const Script script = check_log(log);
  Player player{script, options, listener};
  bool goes_on = true;
  for (auto line = script.lines.begin(); goes_on && line != script.lines.end(); ++line)
    on_line(log, line->number, [&] { goes_on = player.play(*line); });
  Playback result;
  on_line(log, 0, [&] {
    player.play_out();
    result = player.finish();
  });
  return result;
}

Playback play_log(const io::TextFile& log, const PlaybackOptions& options) {
  return play_log(log, options, {});
}

}  // namespace accelsched::sim
