#include "nvml_source.hpp"

#include <algorithm>

#include <accelsched/probe/detail/names.hpp>
#include <accelsched/probe/live.hpp>

#include "nvml_queries.hpp"

namespace accelsched::probe::nvml {
namespace {

constexpr std::array application_xids{13ULL, 31ULL, 43ULL, 45ULL, 68ULL, 109ULL};
constexpr std::array mild_xids{63ULL, 92ULL, 94ULL};
/// Bounds one read, since a failing GPU can raise events without end.
constexpr int max_events_per_read = 1024;

bool is_among(unsigned long long xid, const auto& xids) {
  return std::find(xids.begin(), xids.end(), xid) != xids.end();
}

}  // namespace

Inventory Source::read() {
  has_driver_ = false;
  if (!calls_.loaded) return {.reason = "NVML (libnvidia-ml.so.1) cannot be loaded"};
  if (!open_) {
    const Status status = calls_.init();
    if (status == driver_not_loaded || status == library_not_found) {
      return {.reason = explain(status)};
    }
    if (status != success) throw DriverError("cannot start NVML: " + explain(status));
    open_ = true;
  }
  has_driver_ = true;
  try {
    Inventory inventory = read_open();
    if (!watch_xids_) close();
    return inventory;
  } catch (...) {
    close();
    throw;
  }
}

Inventory Source::read_open() {
  unsigned count = 0;
  if (const Status status = calls_.count(&count); status != success) {
    throw DriverError("cannot count the GPUs: " + explain(status));
  }
  Inventory inventory;
  std::vector<Handle> devices;
  for (unsigned index = 0; index < count; ++index) {
    Handle device = nullptr;
    const Status status = calls_.handle(index, &device);
    if (status == no_permission) {
      inventory.warnings.push_back("GPU " + std::to_string(index) +
                                   " is left out: " + explain(status));
      continue;
    }
    if (status == success) {
      inventory.gpus.push_back(read_gpu(calls_, device, index, inventory.warnings));
      judge_ecc(device, inventory.gpus.back(), inventory.warnings);
    } else {
      Gpu& gpu = inventory.gpus.emplace_back();
      gpu.index = index;
      fail(gpu, explain(status));
    }
    devices.push_back(status == success ? device : nullptr);
  }
  inventory.links = read_links(calls_, devices, inventory.gpus);
  if (watch_xids_) judge_xids(devices, inventory);
  if (inventory.gpus.empty()) {
    inventory.reason = count == 0 ? "NVML finds no GPU" : "this process may open none of the GPUs";
  }
  return inventory;
}

void Source::close() {
  if (events_ != nullptr) calls_.free_events(std::exchange(events_, nullptr));
  watched_.clear();
  if (std::exchange(open_, false)) calls_.shutdown();
}

/// Fails a GPU whose count of uncorrected errors has risen. Errors from before the first read may
/// have been dealt with, and a reset clears the count.
void Source::judge_ecc(Handle device, Gpu& gpu, std::vector<std::string>& warnings) {
  unsigned long long errors = 0;
  if (!gpu.uuid || calls_.ecc_errors(device, ecc_uncorrected, ecc_volatile, &errors) != success) {
    return;
  }
  unsigned long long& old = old_ecc_errors_.try_emplace(*gpu.uuid, errors).first->second;
  old = std::min(old, errors);
  if (errors > old) {
    fail(gpu, "new uncorrected memory errors: " + std::to_string(errors - old));
  } else if (errors > 0) {
    warnings.push_back(detail::name_of(gpu) + ": uncorrected memory errors since its last reset: " +
                       std::to_string(errors));
  }
}

void Source::judge_xids(const std::vector<Handle>& devices, Inventory& inventory) {
  if (events_ == nullptr) {
    if (const Status status = calls_.create_events(&events_); status != success) {
      events_ = nullptr;
      return inventory.warnings.push_back("cannot watch for XID errors: " + explain(status));
    }
  }
  const auto warn = [&](std::size_t gpu, const std::string& text) {
    inventory.warnings.push_back(detail::name_of(inventory.gpus[gpu]) + ": " + text);
  };
  for (std::size_t at = 0; at < devices.size(); ++at) {
    if (devices[at] == nullptr || !watched_.insert(devices[at]).second) continue;
    const Status status = calls_.register_events(devices[at], event_xid, events_);
    if (status != success) warn(at, "cannot watch for XID errors: " + explain(status));
  }
  Event event;
  for (int seen = 0;
       seen < max_events_per_read && calls_.next_event(events_, &event, 0U) == success; ++seen) {
    if (event.type != event_xid || is_among(event.data, application_xids)) continue;
    const auto device = std::find(devices.begin(), devices.end(), event.device);
    if (!is_among(event.data, mild_xids)) {
      serious_xids_.try_emplace(event.device, event.data);
    } else if (device != devices.end()) {
      warn(static_cast<std::size_t>(device - devices.begin()), "XID " + std::to_string(event.data));
    }
  }
  for (std::size_t at = 0; at < devices.size(); ++at) {
    const auto xid = serious_xids_.find(devices[at]);
    if (xid != serious_xids_.end()) fail(inventory.gpus[at], "XID " + std::to_string(xid->second));
  }
}

}  // namespace accelsched::probe::nvml
