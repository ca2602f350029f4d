#pragma once

#include <set>
#include <string>

#include "site.hpp"

namespace accelsched::kube {

/// The queue that other schedulers' pods are charged to. No label can name it.
inline constexpr const char* foreign_queue = "(others)";

/// Keeps the scheduler's queues as the ConfigMap has them, and says which one a pod is in.
class Queues {
 public:
  explicit Queues(Site& site);

  /// Reads the ConfigMap again. If it is invalid, the queues stay as they were.
  void follow();

  /// The path of the pod's queue. Throws `InvalidInput` if it names one that it cannot use.
  std::string path_for(const Pod& pod);

  /// Why the ConfigMap is not in force; empty if it is.
  [[nodiscard]] const std::string& fault() const { return fault_; }

 private:
  struct Entry {
    QueueSpec spec{};
    /// Those that may use it; any, if there are none.
    std::set<std::string> namespaces{};
  };
  using Entries = std::vector<Entry>;

  static Entries read(const Json& config_map);
  void put_in_force(const Entries& entries);
  const std::string& made(const std::string& path);

  Site& site_;
  /// Unset without a ConfigMap, when any name makes a queue.
  std::optional<Entries> entries_;
  std::set<std::string> made_;
  std::string fault_;
};

}  // namespace accelsched::kube
