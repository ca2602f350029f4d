#pragma once

#include <deque>
#include <memory>
#include <optional>

#include <accelsched/io/snapshot.hpp>

#include "bind.hpp"

namespace accelsched::python {

/// A scheduler, with what it points to.
class SchedulerObject : public Object {
 public:
  // `options` is a `SchedulerOptions` of Python's, which has the order and the policy too.
  void start(nb::handle options);
  void restore(const io::Snapshot& snapshot, Time now, nb::handle options);
  void recover(const std::filesystem::path& journal, Time now, nb::handle options);

  /// Throws once it has been closed.
  Scheduler& get();
  [[nodiscard]] const Scheduler* find() const { return scheduler_ ? &*scheduler_ : nullptr; }

  /// Lets go of the journal or the event log, which another scheduler can then have.
  void close();

  // For `decide`.
  void tell_observer();
  std::deque<Decisions> undelivered;

 private:
  struct Settings;
  Settings settings_from(nb::handle options);
  void record(Settings& settings);

  nb::handle listener_;
  std::deque<JobEvent> events_;
  std::unique_ptr<Observer> observer_;
  std::unique_ptr<Observer> log_;
  std::optional<Scheduler> scheduler_;
};

}  // namespace accelsched::python
