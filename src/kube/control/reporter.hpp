#pragma once

#include <deque>
#include <map>
#include <string>
#include <unordered_map>

#include "../client/api.hpp"
#include "site.hpp"

namespace accelsched::kube {

/// An Event's reason and type.
struct Topic {
  const char* reason = "";
  bool is_warning = false;
};

namespace topic {
inline constexpr Topic waiting{"Waiting"};
inline constexpr Topic invalid{"CannotSchedule", true};
inline constexpr Topic stuck{"NotBound", true};
inline constexpr Topic preempted{"Preempted"};
inline constexpr Topic undone{"PlacementUndone", true};
}  // namespace topic

/// Writes Events at a pace that leaves the API server to the work. A pod has one Event for each
/// topic, which holds the latest message.
class Reporter {
 public:
  Reporter(Api& api, const Site& site) : api_(api), site_(site) {}

  /// Saying the same again costs nothing, and keeps the Event from expiring.
  void say(const Pod& pod, Topic topic, std::string message);
  /// Call it when the pod has gone.
  void forget(const std::string& uid) { said_.erase(uid); }

  /// Whether a message would have to wait more than a second.
  [[nodiscard]] bool is_behind() const;
  void step();

 private:
  struct Said {
    std::string message{};
    Time first{};
    Time last{};
    int count = 0;
  };
  struct Letter {
    std::string uid{};
    Topic topic{};
    std::string path{};
    Json event{};
  };

  void send(const Letter& letter);

  Api& api_;
  const Site& site_;
  /// By the pod's uid, and then by reason.
  std::unordered_map<std::string, std::map<std::string, Said>> said_;
  std::deque<Letter> outbox_;
  Time next_letter_{};
  long last_status_ = 0;
};

}  // namespace accelsched::kube
