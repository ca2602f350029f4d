#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <unordered_set>

#include <accelsched/scheduling/time.hpp>

#include "../json.hpp"
#include "api.hpp"

namespace accelsched::kube {

/// Follows the objects of one kind: lists them, watches from there, and lists again if the server
/// has forgotten that point. It must outlive its calls.
class Watcher {
 public:
  struct Source {
    /// The collection, and a query that ends in `?` or `&`.
    std::string path{};
    /// Whether a cluster may lack the kind, which then counts as having no objects.
    bool is_optional = false;
    std::function<std::string(const Json&)> key_of{};
    /// Gets each object that is new or has changed, and null for one that has gone.
    std::function<void(const std::string& key, const Json*)> on_change{};
  };

  Watcher(Api& api, Source source) : api_(api), source_(std::move(source)) {}

  /// Sends the next call, if one is due.
  void tick(Time now);

  /// False before the first list is whole, and while changes may be missing.
  [[nodiscard]] bool is_current() const { return is_current_; }

 private:
  void list();
  void take_page(const Reply& reply);
  void forget_unlisted();
  void watch();
  void take_event(std::string_view line);
  void note_failure(const Reply& reply);

  Api& api_;
  Source source_;
  std::unordered_set<std::string> keys_;
  /// The keys of the list that is under way, and the token of its next page.
  std::unordered_set<std::string> listed_;
  std::string next_page_;
  /// Where to watch from; empty if a list is needed.
  std::string version_;
  bool is_calling_ = false;
  bool is_current_ = false;
  Time now_{};
  Time next_call_{};
  Time watch_began_{};
  unsigned failures_ = 0;
};

}  // namespace accelsched::kube
