#pragma once

#include <algorithm>
#include <optional>
#include <string>

#include <accelsched/placement/policy.hpp>

namespace accelsched {

/// A filter that keeps resources back for each idle device, so that work which uses none cannot
/// strand them. Work that asks for this kind of device may spend the reserve.
struct IdleDeviceReserve {
  /// What is kept back for each idle device; nothing by default.
  ResourceVector per_device{};
  /// The kind of device that the reserve is for.
  std::string kind{gpu_kind};

  /// Objects if a task without such a device would take part of the reserve.
  [[nodiscard]] std::optional<Objection> check(const Candidate& candidate) const {
    if (candidate.device_requests().find(kind) != nullptr) return std::nullopt;
    const NodeState& state = candidate.state();
    const std::size_t idle = state.with_free(candidate.hardware().healthy(kind), 1).size();
    std::optional<Objection> objection;
    candidate.resources().for_each([&](std::string_view name, Amount asked) {
      const detail::Wide kept = detail::Wide{per_device.units_of(name)} * idle;
      const auto spare =
          static_cast<std::int64_t>(std::max<detail::Wide>(state.free.units_of(name) - kept, 0));
      if (objection || asked.units() <= spare) return;
      objection = {"the idle-device reserve", name, asked, Amount::from_units(spare, asked.unit())};
    });
    return objection;
  }
};

}  // namespace accelsched
