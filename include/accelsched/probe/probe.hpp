#pragma once

#include <accelsched/probe/inventory.hpp>

namespace accelsched::probe {

/// A source of inventories: see `probe::live` and `io::saved_probe`. One thread at a time may use
/// it.
class Probe {
 public:
  /// For derived classes.
  Probe() = default;
  /// A probe may hold a driver open, so it cannot be copied.
  Probe(const Probe&) = delete;
  /// A probe cannot be assigned to.
  Probe& operator=(const Probe&) = delete;
  /// Closes whatever the probe holds open.
  virtual ~Probe() = default;

  /// Looks at the machine afresh. One without GPUs is no error: the inventory gives the reason.
  [[nodiscard]] virtual Inventory read() = 0;
};

}  // namespace accelsched::probe
