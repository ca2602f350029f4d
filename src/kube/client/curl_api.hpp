#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <list>
#include <map>
#include <memory>
#include <string>

#include <curl/curl.h>

#include "api.hpp"
#include "kubeconfig.hpp"

namespace accelsched::kube {

/// The API server through libcurl. Calls and watches share one HTTP/2 connection, and make progress
/// only in `poll`.
class CurlApi : public Api {
 public:
  explicit CurlApi(Connection connection);
  CurlApi(const CurlApi&) = delete;
  CurlApi& operator=(const CurlApi&) = delete;
  ~CurlApi() override;

  void send(Call call, Done done) override;

  /// Waits up to so long for something to happen, and calls the handlers.
  void poll(std::chrono::milliseconds patience);

  /// Fails every call, sent or not, and closes the connections.
  void reset();

  /// How many replies there have been, by status.
  [[nodiscard]] const std::map<long, std::uint64_t>& replies() const { return replies_; }

 private:
  using Clock = std::chrono::steady_clock;
  struct Transfer;

  void start_waiting_calls();
  void start(Call call, Done done);
  void secure(CURL* handle);
  const std::string& token();
  static void pass_lines_on(Transfer& transfer);
  void finish(CURL* handle, CURLcode result);

  Connection connection_;
  Clock::time_point token_read_at_{};
  std::unique_ptr<CURLM, CURLMcode (*)(CURLM*)> multi_;
  std::deque<std::pair<Call, Done>> waiting_;
  std::list<Transfer> transfers_;
  /// After a 429, only urgent calls are sent before this.
  Clock::time_point paused_until_{};
  std::map<long, std::uint64_t> replies_;
};

}  // namespace accelsched::kube
