#pragma once

#include <accelsched/io/snapshot.hpp>

#include "arena.hpp"
#include "calls.hpp"

namespace accelsched::c_api {

inline io::Snapshot snapshot_in(const accelsched_text* snapshot) {
  const accelsched_text& bytes = given(snapshot, "the snapshot");
  if (bytes.length == 0) return {};
  return {{&given(bytes.text, "the snapshot's text"), bytes.length}};
}

inline const accelsched_text* result_of(const io::Snapshot& snapshot) {
  return Arena::result([&](Arena& arena) {
    return accelsched_text{arena.text(snapshot.bytes), snapshot.bytes.size()};
  });
}

}  // namespace accelsched::c_api
