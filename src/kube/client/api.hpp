#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <string_view>

namespace accelsched::kube {

/// A request to the API server.
struct Call {
  std::string method = "GET";
  /// With its query.
  std::string path{};
  std::string body{};
  std::string content_type = "application/json";
  /// An urgent call does not wait behind others.
  bool is_urgent = false;
  std::chrono::seconds timeout{30};
  /// For a watch: gets each line of a good reply as it comes.
  std::function<void(std::string_view)> on_line{};
};

struct Reply {
  /// HTTP's status; 0 if the server could not be reached, or the reply broke off.
  long status = 0;
  /// For status 0, the cause.
  std::string body{};

  [[nodiscard]] bool is_good() const { return status >= 200 && status < 300; }
  /// Whether the same call may well succeed later.
  [[nodiscard]] bool is_passing() const {
    return status == 0 || status == 409 || status == 429 || status >= 500;
  }
  /// The status and the server's words, for the log.
  [[nodiscard]] std::string summary() const;
};

/// The API server. `done` is called once, later, and from the thread that sent the call.
class Api {
 public:
  using Done = std::function<void(const Reply&)>;

  virtual ~Api() = default;
  virtual void send(Call call, Done done) = 0;
};

/// For a query's value.
std::string url_escaped(std::string_view text);

}  // namespace accelsched::kube
