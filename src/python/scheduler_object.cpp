#include "scheduler_object.hpp"

#include <accelsched/io/journal.hpp>

#include "../io/builtins/builtins.hpp"
#include "callbacks.hpp"

namespace accelsched::python {
namespace {

/// Only collects the events, so that the user's function can run outside the lock.
class EventCollector : public Observer {
 public:
  explicit EventCollector(std::deque<JobEvent>& events) : events_(events) {}
  void on_event(const JobEvent& event) override { events_.push_back(event); }

 private:
  std::deque<JobEvent>& events_;
};

/// The name of a built-in, if that is how it was given.
std::optional<std::string> name_in(nb::handle given) {
  if (!nb::isinstance<nb::str>(given)) return std::nullopt;
  return from_python<std::string>(given, {});
}

Backfill backfill_from(nb::handle given) {
  if (const auto name = name_in(given)) return io::builtins::make_backfill(*name, Backfill{}.depth);
  return from_python<Backfill>(given, {"backfill"});
}

Defrag defrag_from(nb::handle given) {
  if (const auto name = name_in(given)) return io::builtins::make_defrag(*name);
  const auto options =
      from_python<std::variant<DemandDefragOptions, PeriodicDefragOptions>>(given, {"defrag"});
  if (const auto* demand = std::get_if<DemandDefragOptions>(&options)) return DemandDefrag{*demand};
  return PeriodicDefrag{std::get<PeriodicDefragOptions>(options)};
}

Estimator estimator_from(nb::handle given) {
  return std::visit([](auto estimator) -> Estimator { return estimator; },
                    from_python<std::variant<MeasuringEstimator, FixedEstimator>>(
                        given, {"estimator", "Lending"}));
}

}  // namespace

struct SchedulerObject::Settings {
  SchedulerOptions options;
  AnyOrder order;
  AnyPolicy policy;
  io::RecorderOptions names;
  std::optional<std::filesystem::path> event_log;
};

SchedulerObject::Settings SchedulerObject::settings_from(nb::handle options) {
  Settings settings{
      from_python<SchedulerOptions>(options, {}),
      order_from(options.attr("order"), retained),
      policy_from(options.attr("policy"), retained),
      {name_in(options.attr("policy")).value_or("custom"),
       name_in(options.attr("defrag")).value_or("custom")},
      from_python<std::optional<std::filesystem::path>>(options.attr("event_log"), {"event_log"})};
  settings.options.backfill = backfill_from(options.attr("backfill"));
  settings.options.defrag = defrag_from(options.attr("defrag"));
  if (settings.options.lending)
    settings.options.lending->estimator = estimator_from(options.attr("lending").attr("estimator"));
  if (const nb::object observer = options.attr("observer"); !observer.is_none()) {
    if (PyCallable_Check(observer.ptr()) == 0) wrong_type({"observer"}, "a function", observer);
    listener_ = retained.keep(observer);
    observer_ = std::make_unique<EventCollector>(events_);
  }
  settings.options.observer = observer_.get();
  return settings;
}

void SchedulerObject::record(Settings& settings) {
  if (!settings.event_log) return;
  log_ = std::make_unique<io::Recorder>(*settings.event_log, settings.names, observer_.get());
  settings.options.observer = log_.get();
}

void SchedulerObject::start(nb::handle options) {
  Settings settings = settings_from(options);
  record(settings);
  scheduler_.emplace(std::move(settings.options), std::move(settings.order),
                     std::move(settings.policy));
}

void SchedulerObject::restore(const io::Snapshot& snapshot, Time now, nb::handle options) {
  Settings settings = settings_from(options);
  record(settings);
  scheduler_ = io::restore_scheduler(snapshot, now, std::move(settings.options),
                                     std::move(settings.order), std::move(settings.policy));
}

void SchedulerObject::recover(const std::filesystem::path& journal, Time now, nb::handle options) {
  Settings settings = settings_from(options);
  if (settings.event_log) wrong_value({"event_log"}, "a journal is an event log already");
  auto file = std::make_unique<io::Journal>(journal, io::JournalOptions{.names = settings.names});
  scheduler_ = file->recover(now, std::move(settings.options), std::move(settings.order),
                             std::move(settings.policy));
  log_ = std::move(file);
}

Scheduler& SchedulerObject::get() {
  if (!scheduler_) throw Error("the scheduler has been closed");
  return *scheduler_;
}

void SchedulerObject::tell_observer() {
  while (!events_.empty()) {
    const JobEvent event = events_.front();
    events_.pop_front();
    call(listener_, nb::make_tuple(to_python(event)));
  }
}

void SchedulerObject::close() {
  scheduler_.reset();
  log_.reset();
}

}  // namespace accelsched::python
