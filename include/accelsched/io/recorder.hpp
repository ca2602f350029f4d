#pragma once

// Logging a scheduler's calls, for `accelsched replay`. See docs/replay.md.

#include <iosfwd>
#include <memory>
#include <string>

#include <accelsched/scheduling/detail/call_listener.hpp>

namespace accelsched::io {

/// Names for the code that a recorder cannot recognise. Each stands for a built-in with its default
/// settings. Any other is logged as "custom", and a replay must then be told what to use.
struct RecorderOptions {
  /// As for `--policy`. The default policy needs none.
  std::string policy{};
  /// "periodic" or "demand".
  std::string defrag{};
};

/// An observer that writes a line of JSON for each call to one scheduler, and flushes it.
///
/// If a line cannot be written, the next call throws `Error` and is not made. So does each one
/// after it, until the stream works again or `stop` is called.
class Recorder : public detail::CallListener {
 public:
  /// `out` must outlive the recording. `next` is the host's own observer, if it has one.
  explicit Recorder(std::ostream& out, RecorderOptions options = {}, Observer* next = nullptr);
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  ~Recorder() override;

  /// Writes no more. `next` goes on hearing.
  void stop();

 private:
  class Log;

  void before(const detail::SchedulerCore& core, const detail::calls::Any& call) override;
  void after(const detail::SchedulerCore& core, const detail::calls::Any& call,
             const detail::Reply& reply) noexcept override;

  std::unique_ptr<Log> log_;
};

}  // namespace accelsched::io
