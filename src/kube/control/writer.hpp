#pragma once

#include <string>
#include <unordered_map>

#include "../client/api.hpp"
#include "site.hpp"

namespace accelsched::kube {

/// Changes pods and claims, one call at a time for each. Callers ask again in each round until the
/// mirror shows the change, and that is also how a failed call is repeated.
class Writer {
 public:
  Writer(Api& api, const Site& site) : api_(api), site_(site) {}

  /// The patch is refused if the object has changed since the mirror saw it.
  void patch(const Pod& pod, const char* subresource, Json change);
  void patch(const Claim& claim, const char* subresource, Json change);
  void evict(const Pod& pod);
  void remove(const Pod& pod);

  /// Whether a call is under way, or has succeeded and is not yet in the mirror.
  [[nodiscard]] bool is_changing(const Pod& pod) const;

  /// The server's words, if it has refused the last call for this object.
  [[nodiscard]] std::string refusal_for(const std::string& path) const;

  /// Whether that refusal is one that repeating the call will not overcome.
  [[nodiscard]] bool is_forbidden(const Pod& pod) const;

  void forget_old_calls();

 private:
  /// The last call for an object.
  struct Attempt {
    /// The object's version when it was sent.
    std::string version{};
    bool is_under_way = false;
    bool has_failed = false;
    bool is_forbidden = false;
    /// No other call is sent for that version until then.
    Time blocks_until{};
    std::string refusal{};
  };

  [[nodiscard]] bool must_wait(const std::string& path, const std::string& version) const;
  void send_patch(const std::string& path, const std::string& version, const char* subresource,
                  Json change);
  void send(const std::string& path, const std::string& version, Call call);

  Api& api_;
  const Site& site_;
  /// By the object's path.
  std::unordered_map<std::string, Attempt> attempts_;
};

}  // namespace accelsched::kube
