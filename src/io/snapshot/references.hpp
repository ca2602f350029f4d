#pragma once

// What the parts of a scheduler point at, as numbers, and the checks that those lead somewhere.

#include <map>
#include <optional>
#include <vector>

#include <accelsched/scheduling/detail/engine.hpp>

#include "ledger.hpp"

namespace accelsched::detail {

template <>
struct Stored<Usage> {
  static void save(Writer& out, const Usage& usage) {
    out(usage.size());
    for (std::size_t at = 0; at < usage.size(); ++at) out(usage[at]);
  }
  static void load(Reader& in, Usage& usage) {
    for (std::size_t at = 0, size = in.take_length(); at < size; ++at) {
      usage.add(at, in.take<Wide>());
      Reader::expect(usage[at] >= 0 && usage[at] >> 90U == 0, "a sum is out of range");
    }
  }
};

ACCELSCHED_STORED_AS(Load, it.resources_, it.shares_);
ACCELSCHED_STORED_AS(Booking, it.job, it.start, it.end, it.loads);

struct Saver : Writer {
  /// By serial.
  std::map<std::uint64_t, std::size_t> work_numbers{};

  void refer_to(const Queue* queue) {
    (*this)(queue != nullptr ? std::optional{queue->number} : std::nullopt);
  }
};

struct Loader {
  Reader& in;
  Engine& engine;
  Books& books = engine.books;
  std::vector<Queue*> queues{};
  std::vector<Work*> works{};

  template <class Type>
  static Type& numbered(const std::vector<Type*>& all, std::size_t number) {
    Reader::expect(number < all.size(), "it refers to a queue or a request that it lacks");
    return *all[number];
  }

  Queue* take_queue_or_null() {
    const auto number = in.take<std::optional<std::size_t>>();
    return number ? &numbered(queues, *number) : nullptr;
  }
  Work& take_work() { return numbered(works, in.take<std::size_t>()); }

  [[nodiscard]] const Node& node_at(std::size_t slot) const {
    const Node* node = slot < books.cluster.slot_count() ? books.cluster.node_at(slot) : nullptr;
    Reader::expect(node != nullptr, "it refers to a node that it lacks");
    return *node;
  }

  void check_slot(std::size_t slot) const {
    Reader::expect(slot < books.cluster.slot_count(), "it refers to a slot that it lacks");
  }
  void check(const Placement& placement) const {
    expect_well_formed(placement, books.cluster.node(placement.node));
  }
  void check(const Booking& booking) const {
    Reader::expect(booking.start <= booking.end, "a booking ends before it starts");
    for (const auto& [slot, load] : booking.loads) {
      Reader::expect(load.extent() <= node_at(slot).hardware().device_count(),
                     "a booking is of a device that is not there");
    }
  }
  void check(const Usage& usage) const {
    Reader::expect(usage.size() <= books.queues.meter.size(), "a sum is of an unknown resource");
  }
};

inline void save_closure(Saver& out, const Closure& closure) {
  out(closure.name, closure.start, closure.end, closure.lends, closure.is_standing, closure.slots);
  out.refer_to(closure.holder);
}

inline Closure load_closure(Loader& from) {
  Closure closure;
  from.in(closure.name, closure.start, closure.end, closure.lends, closure.is_standing,
          closure.slots);
  closure.holder = from.take_queue_or_null();
  Reader::expect(closure.start <= closure.end, "a window ends before it starts");
  for (const std::size_t slot : closure.slots) static_cast<void>(from.node_at(slot));
  return closure;
}

}  // namespace accelsched::detail
