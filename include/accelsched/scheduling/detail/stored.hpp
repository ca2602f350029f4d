#pragma once

// The stored form of the values that defragmentation policies remember.

#include <accelsched/cluster/handles.hpp>
#include <accelsched/detail/archive.hpp>
#include <accelsched/scheduling/time.hpp>

namespace accelsched::detail {

template <class Tag>
struct Stored<Handle<Tag>> {
  static void fields(auto& archive, auto& it) { archive(it.slot, it.generation); }
};

template <>
struct Stored<Time> {
  static void save(Writer& out, Time time) { out(time.time_since_epoch().count()); }
  static void load(Reader& in, Time& time) {
    time = Time{Duration{in.take<Duration::rep>()}};
    Reader::expect(time >= min_time && time <= never, "a time is out of range");
  }
};

}  // namespace accelsched::detail
