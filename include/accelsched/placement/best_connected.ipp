#pragma once

#include <accelsched/placement/best_connected.hpp>
#include <accelsched/placement/detail/link_search.hpp>

namespace accelsched {

ACCELSCHED_INLINE DeviceSet best_connected(const DeviceLinks& links, DeviceSet pool,
                                           std::size_t count, DeviceSet idle) {
  if (count == 0 || pool.size() <= count) return pool.first(count);
  return detail::LinkSearch{links, pool, count, idle}.run();
}

ACCELSCHED_INLINE DeviceSet best_connected(const DeviceLinks& links, DeviceSet pool,
                                           std::size_t count) {
  return best_connected(links, pool, count, pool);
}

}  // namespace accelsched
