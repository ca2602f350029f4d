#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <accelsched/detail/config.hpp>
#include <accelsched/stage/profile.hpp>

namespace accelsched {

/// Part of an executor that stays idle even when every slot is taken.
struct Waste {
  /// The name of a resource, or a kind of device.
  std::string resource{};
  /// How much of it stays idle.
  Amount idle{};
  /// How much of it the executor has.
  Amount of{};

  /// Equal if every field is.
  friend bool operator==(const Waste&, const Waste&) = default;
};

/// How many tasks run at once on one executor.
struct Slots {
  /// The number of tasks.
  std::size_t count = 0;
  /// The resource or kind of device that runs out first. CPUs win a tie, as in Spark.
  std::string limited_by{};
  /// The CPUs and devices left over. Memory is not listed: what no task names is still the
  /// executor's heap.
  std::vector<Waste> waste{};

  /// Equal if every field is.
  friend bool operator==(const Slots&, const Slots&) = default;
};

/// The waste in words, such as "1.4 of 2 gpu stay idle on every executor".
std::string to_string(const Waste& waste);

/// The slots of one executor of the profile. Tasks that ask for device memory are counted against
/// the least that the executor asks of its devices. Throws `InvalidInput` if the profile is
/// task-only, or if not even one task fits.
Slots slots_of(const ResourceProfile& profile);

}  // namespace accelsched

#ifndef ACCELSCHED_COMPILED
#include <accelsched/stage/slots.ipp>
#endif
