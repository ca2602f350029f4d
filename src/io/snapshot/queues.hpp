#pragma once

// The stored form of the queues. What they hold is entered again from the runs, holds and offers.

#include <vector>

#include "references.hpp"

namespace accelsched::detail {

ACCELSCHED_STORED_AS(Bound, it.of, it.units);

template <>
struct Stored<Meter> {
  static void save(Writer& out, const Meter& meter) {
    out(meter.known_, meter.kinds_.size());
    for (const Meter::DeviceKind& kind : meter.kinds_) out(kind.name, kind.shares, kind.memory);
  }
  static void load(Reader& in, Meter& meter) {
    in(meter.known_);
    Reader::expect(meter.size() >= Usage{}.size(), "the usual resources are missing");
    for (std::size_t left = in.take_length(); left > 0; --left) {
      Meter::DeviceKind& kind = meter.kinds_.emplace_back();
      in(kind.name, kind.shares, kind.memory);
      Reader::expect(std::max(kind.shares, kind.memory) < meter.size(), "a device has no meter");
    }
  }
};

template <>
struct Stored<Queues> {
  static void save_tree(Saver& out, const Queues& queues) {
    std::vector<const Queue*> by_number(queues.size());
    for (const auto& [name, queue] : queues.all()) by_number[queue.number] = &queue;
    out(queues.meter, queues.size());
    for (const Queue* queue : by_number) {
      out(queue->name, queue->weight, queue->guarantee, queue->limit, queue->borrows, queue->turns);
    }
    out(queues.keepers_.size());
    for (const Queue* keeper : queues.keepers_) out(keeper->number);
  }

  static void load_tree(Loader& from, Queues& queues) {
    from.in(queues.meter);
    for (std::size_t count = from.in.take_length(); from.queues.size() < count;) {
      Queue& queue = queues.made(from.in.take<std::string>());
      from.in(queue.weight, queue.guarantee, queue.limit, queue.borrows, queue.turns);
      Reader::expect(queue.number == from.queues.size() && !queue.weight.is_zero(),
                     "a queue is out of place");
      for (const std::vector<Bound>* quota : {&queue.guarantee, &queue.limit}) {
        for (const Bound& bound : *quota) {
          Reader::expect(
              bound.of < queues.meter.size() && bound.units >= 0 && bound.units <= INT64_MAX,
              "a quota is out of range");
        }
      }
      from.queues.push_back(&queue);
    }
    for (std::size_t left = from.in.take_length(); left > 0; --left)
      queues.keepers_.push_back(&Loader::numbered(from.queues, from.in.take<std::size_t>()));
  }

  /// Entering a run moves the history on, so this is read after all of them.
  static void history(auto& archive, auto& queues) {
    for (auto& [name, queue] : queues.by_name_) {
      for (auto* account : {&queue.total, &queue.own}) {
        archive(account->past_share, account->past_until);
        Reader::expect(account->past_share >= 0 && account->past_share < 1e3,
                       "a past share is out of range");
      }
    }
  }
};

}  // namespace accelsched::detail
