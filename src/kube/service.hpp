#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include <accelsched/io/recorder.hpp>

#include "client/curl_api.hpp"
#include "client/elector.hpp"
#include "status_server.hpp"
#include "term.hpp"

namespace accelsched::kube {

/// The program's loop: it competes for the lease, and schedules while it has it.
class Service {
 public:
  struct Outputs {
    /// For metrics and health; empty for none.
    std::string address{};
    /// The event log's file; empty for none.
    std::string log{};
  };

  /// Throws `InvalidInput` if a setting is wrong.
  Service(Connection connection, Settings settings, Outputs outputs);

  /// Returns once `must_stop` says so, and the lease has been given up.
  void run(const std::function<bool()>& must_stop);

 private:
  void step();
  void begin_term();
  void end_term();
  void publish();

  /// The clock is steady, and agreed with the system's at the start.
  [[nodiscard]] Time now() const;

  Settings settings_;
  Outputs outputs_;
  Duration clock_offset_{};
  CurlApi api_;
  Elector elector_;
  std::unique_ptr<StatusServer> status_;
  std::optional<io::Recorder> recorder_;
  std::optional<Term> term_;
  Time next_term_{};
  Time next_publication_{};
};

}  // namespace accelsched::kube
