#pragma once

#include <deque>
#include <list>
#include <set>
#include <string>

#include "evictor.hpp"

namespace accelsched::kube {

/// Sees runs through from their start until kube-scheduler has bound their pods.
///
/// A gang's plan is first written on all its pods, and their claims are allocated. Only then is any
/// gate lifted, so a successor that finds one pod let go also finds where the others belong.
class Launcher {
 public:
  struct Parts {
    Site& site;
    Runs& runs;
    Evictor& evictor;
    Setbacks& setbacks;
    Writer& writer;
    Reporter& reporter;
  };

  explicit Launcher(Parts parts) : parts_(parts) {}

  void add(const Run& run);
  /// Looks whether the pod has what is left of a plan that was given up, and then removes that.
  void tidy(const std::string& uid);
  void step();

  [[nodiscard]] std::size_t size() const { return names_.size(); }

 private:
  struct Launch {
    std::string name{};
    /// How many of its pods were let go, and how many bound, when that last grew.
    std::size_t progress = 0;
    Time progress_at{};
  };

  bool remove_old_plan(const Pod& pod);
  /// Returns how many of its pods kube-scheduler has yet to try; nothing once the launch is over.
  std::optional<std::size_t> advance(Launch& launch);
  bool prepare(const Run& run);
  void let_go(const Run& run, const Pod& pod);
  void time_out(Run& run, const std::vector<const Pod*>& unbound);

  Parts parts_;
  std::deque<std::string> line_;
  std::list<Launch> launches_;
  /// Of the runs in both of those.
  std::set<std::string> names_;
  /// The pods with old plans, and since when.
  std::map<std::string, Time> untidy_;
};

}  // namespace accelsched::kube
