#pragma once

// A log has names where a scheduler has handles, so that it still means the same once it is edited.

#include <map>
#include <optional>
#include <string>

#include <accelsched/scheduling/decisions.hpp>
#include <accelsched/scheduling/reservation.hpp>

#include "../text.hpp"

namespace accelsched::detail {
class SchedulerCore;
}  // namespace accelsched::detail

namespace accelsched::io::log {

/// "3.1"
template <class Tag>
std::string text_of(Handle<Tag> id) {
  return std::to_string(id.slot) + '.' + std::to_string(id.generation);
}

/// The names that a log has given. What has none goes by its handle.
template <class Id>
class Roll {
 public:
  void give(const std::string& name, Id id) {
    ids_[name] = id;
    names_.try_emplace(id, name);
  }

  [[nodiscard]] std::string name_of(Id id) const {
    const auto found = names_.find(id);
    return found != names_.end() ? found->second : text_of(id);
  }

  [[nodiscard]] std::optional<Id> given(const std::string& name) const {
    const auto found = ids_.find(name);
    return found != ids_.end() ? std::optional{found->second} : std::nullopt;
  }

  [[nodiscard]] std::optional<Id> find(const std::string& name) const {
    if (const auto id = given(name)) return id;
    const std::size_t point = std::min(name.find('.'), name.size());
    const auto number = [&](std::size_t from, std::size_t size) {
      const std::string_view digits = std::string_view{name}.substr(from).substr(0, size);
      return static_cast<std::uint32_t>(whole_number(digits, UINT32_MAX).value_or(0));
    };
    const Id id{number(0, point), number(std::min(point + 1, name.size()), name.size())};
    if (text_of(id) != name) return std::nullopt;
    // Once a line has been deleted, its handle goes to something else.
    return names_.contains(id) ? Id{} : id;
  }

 private:
  std::map<std::string, Id> ids_;
  std::map<Id, std::string> names_;
};

/// A name is null if its subject is over.
using Name = std::optional<std::string>;

/// One of the members or reclaims of a job, or of the offers of a node to a framework.
struct Place {
  Name owner{};
  std::size_t position = 0;
  Name node{};
};

/// Translates, as of the scheduler's present state. With no scheduler, every name is taken to name
/// nothing; with one, a name that is not known is an error.
class Names {
 public:
  const detail::SchedulerCore* core = nullptr;
  Roll<JobId> jobs{};
  Roll<ReservationId> reservations{};

  [[nodiscard]] Name name_of(JobId id) const { return jobs.name_of(id); }
  [[nodiscard]] Name name_of(ReservationId id) const { return reservations.name_of(id); }
  [[nodiscard]] Name name_of(NodeId id) const;
  [[nodiscard]] Name name_of(FrameworkId id) const;
  void find(const Name& name, JobId& id) const;
  void find(const Name& name, ReservationId& id) const;
  void find(const Name& name, NodeId& id) const;
  void find(const Name& name, FrameworkId& id) const;

  [[nodiscard]] Place place_of(AllocationId id) const;
  [[nodiscard]] Place place_of(ReclaimId id) const;
  [[nodiscard]] Place place_of(OfferId id) const;
  void find(const Place& place, AllocationId& id) const;
  void find(const Place& place, ReclaimId& id) const;
  void find(const Place& place, OfferId& id) const;

  /// Zero unless it is running.
  [[nodiscard]] std::uint32_t attempt_of(JobId id) const;
};

}  // namespace accelsched::io::log
