#pragma once

#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "demand.hpp"
#include "reporter.hpp"

namespace accelsched::kube {

/// Sorts our pods into groups, submits those that are complete, and tells the others why they wait.
/// A lone pod is a group of one.
class Groups {
 public:
  struct Parts {
    Site& site;
    Nodes& nodes;
    Queues& queues;
    Runs& runs;
    Setbacks& setbacks;
    Reporter& reporter;
  };

  explicit Groups(Parts parts) : parts_(parts) {}

  void follow_pod(const std::string& uid);
  /// Has the groups with waiting pods looked at again: all, or only those that are not submitted.
  void reconsider_all();
  void reconsider_held_up();
  void reconsider(const std::string& group);

  /// Brings the scheduler's waiting jobs in line with the groups that have changed.
  void submit();

  /// The run for a job that the scheduler has started. Nothing if the job is no waiting one of
  /// ours.
  std::optional<Run> take_start(const Start& start);

  /// Says why pods wait, for as many groups as are due and the reporter has time for.
  void explain();

  /// The other runs of the group, if it would be below its size without this one.
  std::vector<Run*> runs_that_fall_with(const Run& run);

  /// The group of a waiting job; empty if it is none of ours.
  [[nodiscard]] std::string name_of(JobId job) const;
  [[nodiscard]] std::size_t waiting_pods() const { return waiting_pods_; }

 private:
  struct Ticket {
    Demand demand{};
    JobId job{};
  };
  struct Obstacle {
    Topic topic{};
    std::string message{};
  };
  struct Group {
    std::set<std::string> pods{};
    /// Under "" the pods that go together, and under its uid each one beyond the group's size.
    std::map<std::string, Ticket> tickets{};
    /// For the waiting pods that have no ticket, by uid.
    std::map<std::string, Obstacle> obstacles{};
    std::size_t waiting = 0;
    /// When it is next explained, and how long the wait after that will be.
    std::optional<Time> explain_at{};
    Duration explain_period{};
  };
  /// A group's pods by their state.
  struct Roll {
    std::vector<Applicant> ready{};
    std::vector<const Seat*> peers{};
    std::size_t succeeded = 0;
  };

  void plan(const std::string& name, Group& group);
  Roll call_roll(Group& group);
  void admit(const Pod& pod, Group& group, Roll& roll);
  [[nodiscard]] std::optional<std::size_t> size_of(const Wishes& pod) const;
  [[nodiscard]] std::size_t missing_from(const Roll& roll) const;
  void issue(const std::string& name, const std::string& key, std::span<const Applicant> pods,
             const Roll& roll, std::map<std::string, Ticket>& old);
  void explain_later(const std::string& name, Group& group);
  std::string reason_for(const Ticket& ticket);

  Parts parts_;
  std::unordered_map<std::string, Group> groups_;
  std::unordered_map<std::string, std::string> group_of_pod_;
  std::map<JobId, std::string> group_of_job_;
  std::set<std::string> changed_;
  std::set<std::pair<Time, std::string>> to_explain_;
  std::size_t waiting_pods_ = 0;
  std::uint64_t serial_ = 0;
};

}  // namespace accelsched::kube
