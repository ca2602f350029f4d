#pragma once

#include <optional>
#include <string>

#include <accelsched/scheduling/time.hpp>

#include "../json.hpp"
#include "api.hpp"

namespace accelsched::kube {

/// Competes for a Lease. Machines' clocks differ, so a lease has run out only once this process has
/// itself seen it unchanged for its duration. Its times must come from a steady clock.
class Elector {
 public:
  Elector(Api& api, const std::string& home_namespace, std::string identity);

  /// Sends the next call, if one is due.
  void tick(Time now);

  /// It turns false well before another process may take the lease.
  [[nodiscard]] bool is_leader(Time now) const;

  /// Gives the lease up, so that a successor need not wait. Call it after the last write.
  void resign();
  [[nodiscard]] bool is_calling() const { return is_calling_; }

  /// Whether the last call about the lease got its answer.
  [[nodiscard]] bool is_in_touch() const { return last_status_ == 200 || last_status_ == 409; }

  /// Whether a call has found no server since this was last asked.
  bool take_news_of_outage() { return std::exchange(has_seen_outage_, false); }

 private:
  void take_reading(const Reply& reply);
  void write(const std::string& holder);
  void note_failure(const Reply& reply);

  Api& api_;
  std::string collection_;
  std::string identity_;
  /// As last seen. Null if there is none.
  Json lease_;
  Time changed_at_{};
  /// When the last renewal that succeeded was sent.
  std::optional<Time> renewed_at_;
  bool may_write_ = false;
  bool is_calling_ = false;
  bool has_seen_outage_ = false;
  long last_status_ = -1;
  Time now_{};
  Time next_call_{};
};

}  // namespace accelsched::kube
