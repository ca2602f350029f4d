#pragma once

#include <map>
#include <set>
#include <string>

#include <accelsched/probe/inventory.hpp>

#include "nvml_calls.hpp"

namespace accelsched::probe::nvml {

/// Every GPU that NVML may open, whatever CUDA_VISIBLE_DEVICES says. It remembers the faults that
/// only show from one read to the next.
class Source {
 public:
  Source(const Calls& calls, bool watch_xids) : calls_(calls), watch_xids_(watch_xids) {}
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  ~Source() { close(); }

  Inventory read();

  /// Whether the last read reached a driver.
  [[nodiscard]] bool has_driver() const { return has_driver_; }

 private:
  Inventory read_open();
  void close();
  void judge_ecc(Handle device, Gpu& gpu, std::vector<std::string>& warnings);
  void judge_xids(const std::vector<Handle>& devices, Inventory& inventory);

  Calls calls_;
  bool watch_xids_;
  bool has_driver_ = false;
  bool open_ = false;
  EventSet events_ = nullptr;
  std::set<Handle> watched_;
  std::map<Handle, unsigned long long> serious_xids_;
  std::map<std::string, unsigned long long> old_ecc_errors_;  // by UUID
};

}  // namespace accelsched::probe::nvml
