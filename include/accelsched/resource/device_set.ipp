#pragma once

#include <accelsched/resource/device_set.hpp>

namespace accelsched {

ACCELSCHED_INLINE std::string to_string(DeviceSet devices, char separator) {
  std::string text;
  for (const std::size_t device : devices) {
    if (!text.empty()) text += separator;
    text += std::to_string(device);
  }
  return text;
}

}  // namespace accelsched
