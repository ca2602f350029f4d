#pragma once

#include <memory>
#include <string>

namespace accelsched::kube {

/// Serves `/metrics`, `/healthz` and `/readyz` from a thread of its own.
class StatusServer {
 public:
  /// `address` is like "0.0.0.0:8080". Throws `InvalidInput` if it cannot listen there.
  explicit StatusServer(const std::string& address);
  StatusServer(const StatusServer&) = delete;
  StatusServer& operator=(const StatusServer&) = delete;
  ~StatusServer();

  /// The process counts as healthy for as long as this keeps being called.
  void publish(std::string metrics, bool is_ready);

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
};

}  // namespace accelsched::kube
