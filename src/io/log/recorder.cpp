#include <accelsched/io/recorder.hpp>

#include <ostream>
#include <tuple>

#include <accelsched/io/snapshot.hpp>
#include <accelsched/scheduling/detail/core.hpp>

#include "events.hpp"
#include "settings.hpp"

namespace accelsched::io {
namespace {

/// It is as the last call left it, unless a restored scheduler has taken over.
auto mark_of(const detail::SchedulerCore& core) { return std::tuple{&core, core.revision()}; }

/// Whether its settings alone make it again.
bool is_new(const detail::SchedulerCore& core) {
  const std::string learned = core.policy().save();
  return core.revision() == 0 && (learned.empty() || learned == DefaultPolicy{}.save());
}

log::Notes notes_on(const detail::calls::Any& any, const detail::Reply& reply,
                    const log::Names& names) {
  log::Notes notes;
  std::visit(
      [&](const auto& call) {
        if constexpr (requires { call.now; }) notes.at = call.now;
      },
      any);
  if (const auto* job = std::get_if<const JobId*>(&reply)) notes.names = {log::text_of(**job)};
  if (const auto* made = std::get_if<const Outcome<ReservationId>*>(&reply)) {
    if (const Outcome<ReservationId>& id = **made) notes.names = {log::text_of(*id)};
  }
  if (const auto* made = std::get_if<const Outcome<std::vector<Start>>*>(&reply)) {
    if (const Outcome<std::vector<Start>>& starts = **made) {
      for (const Start& start : *starts) notes.names.push_back(log::text_of(start.run.job));
    }
  }
  if (const auto* decisions = std::get_if<const Decisions*>(&reply)) {
    notes.decisions = log::named(**decisions, names);
    notes.next_call = (*decisions)->next_call;
  }
  return notes;
}

}  // namespace

class Recorder::Log {
 public:
  Log(std::ostream& out, RecorderOptions options) : out_(out), options_(std::move(options)) {}

  void before(const detail::SchedulerCore& core, const detail::calls::Any& call) {
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
    if (mark_ != mark_of(core)) begin(core);
    arguments_ = log::write_arguments(call, {&core});
  }

  void after(const detail::SchedulerCore& core, const detail::calls::Any& call,
             const detail::Reply& reply) noexcept {
    if (std::holds_alternative<detail::Rejected>(reply)) return;
    mark_.reset();
    if (std::holds_alternative<detail::Interrupted>(reply)) return;
    try {
      write(log::write_event(call, std::move(arguments_), notes_on(call, reply, {&core})));
      // An estimator that has thrown here will not do so in a replay.
      if (!core.has_deferred_exception()) mark_ = mark_of(core);
    } catch (...) {
      failure_ = std::current_exception();
    }
  }

 private:
  /// Writes all that a replay needs to carry on from here.
  void begin(const detail::SchedulerCore& core) {
    write(
        log::write_header(log::header_for(core.options(), core.order(), core.policy(), options_)));
    if (!is_new(core)) write(log::write_snapshot_event(detail::snapshot_of(core).bytes));
    mark_ = mark_of(core);
  }

  void write(const log::Json& line) {
    std::string text = is_line_open_ ? "\n" : "";
    text += log::dump(line) + '\n';
    is_line_open_ = true;
    if (!out_.write(text.data(), static_cast<std::streamsize>(text.size())).flush())
      throw Error("the recorder cannot write its log");
    is_line_open_ = false;
  }

  std::ostream& out_;
  RecorderOptions options_;
  /// Unset while the scheduler has changed in a way that the log does not repeat.
  std::optional<decltype(mark_of(std::declval<detail::SchedulerCore&>()))> mark_;
  log::Json arguments_;
  std::exception_ptr failure_;
  bool is_line_open_ = false;
};

Recorder::Recorder(std::ostream& out, RecorderOptions options, Observer* next)
    : CallListener(next), log_(std::make_unique<Log>(out, std::move(options))) {}

Recorder::~Recorder() = default;

void Recorder::stop() { log_.reset(); }

void Recorder::before(const detail::SchedulerCore& core, const detail::calls::Any& call) {
  if (log_) log_->before(core, call);
}

void Recorder::after(const detail::SchedulerCore& core, const detail::calls::Any& call,
                     const detail::Reply& reply) noexcept {
  if (log_) log_->after(core, call, reply);
}

}  // namespace accelsched::io
