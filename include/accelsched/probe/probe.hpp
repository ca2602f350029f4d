#pragma once

#include <accelsched/probe/inventory.hpp>

namespace accelsched::probe {

/// A source of inventories: see `probe::live` and `io::saved_probe`. One thread at a time may
/// use it.
class Probe {
 public:
  Probe() = default;
  Probe(const Probe&) = delete;
  Probe& operator=(const Probe&) = delete;
  virtual ~Probe() = default;

  /// Looks again. A machine without GPUs is no error: the inventory gives the reason.
  [[nodiscard]] virtual Inventory read() = 0;
};

}  // namespace accelsched::probe
