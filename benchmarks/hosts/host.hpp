#pragma once

// The hosts in this folder drive one part of the library for ever, in bounded memory, with names
// and shapes that never come again. The soak and the test of threads run them.

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <accelsched/cluster/node.hpp>
#include <accelsched/cluster/placement.hpp>
#include <accelsched/resource/request.hpp>
#include <accelsched/sim/random.hpp>

namespace accelsched::benchmarks {

class Host {
 public:
  explicit Host(std::uint64_t seed) : random_(seed) {}

  /// Calls to the library that report something or ask for decisions.
  [[nodiscard]] std::size_t events() const { return events_; }
  /// A hash of the decisions so far.
  [[nodiscard]] std::uint64_t digest() const { return digest_.value(); }
  /// How often each kind of thing has happened.
  [[nodiscard]] const std::map<std::string, std::size_t>& seen() const { return seen_; }

 protected:
  /// Counts one event, and returns the object that is to be called with it.
  template <class Receiver>
  Receiver& counted(Receiver& receiver) {
    ++events_;
    return receiver;
  }

  void tally(const std::string& what) { ++seen_[what]; }
  void record(std::uint32_t slot, DeviceSet devices) {
    digest_.add(std::uint64_t{slot}).add(devices.bits());
  }

  std::size_t below(std::size_t bound) { return random_.below(bound); }
  bool one_in(std::size_t count) { return below(count) == 0; }

  /// Removes and returns a random item. The list must not be empty.
  template <class Item>
  Item take_any(std::vector<Item>& items) {
    std::swap(items[below(items.size())], items.back());
    Item taken = std::move(items.back());
    items.pop_back();
    return taken;
  }

  /// A name too long for the small-string buffer, so that one which leaks shows on the heap.
  std::string new_name() { return "a-name-never-used-again-" + std::to_string(++names_); }

  /// A node whose memory has not been seen before, nor at times its GPU model and rack.
  NodeSpec some_node(std::string name) {
    return {.name = std::move(name),
            .resources = {cpus(12), memory(64_GiB + Bytes{events()})},
            .devices = gpus(4, one_in(4) ? new_name() : "H100"),
            .labels = {{"rack", one_in(4) ? new_name() : "r"}, {"image", new_name()}}};
  }

  /// A request. One in two has a shape that has not been seen before.
  Request some_request() {
    Request request{.resources = {cpus(1 + below(3))}};
    if (!one_in(6)) request.devices = one_in(2) ? gpu(1 + below(2)) : gpu(one_in(2) ? 0.3 : 0.5);
    if (one_in(2)) request.resources.set(memory(Bytes{++names_}));
    if (one_in(16)) request.labels = {!label("image", new_name())};
    return request;
  }

 private:
  sim::Random random_;
  std::size_t events_ = 0;
  std::uint64_t names_ = 0;
  detail::Hasher digest_;
  std::map<std::string, std::size_t> seen_;
};

}  // namespace accelsched::benchmarks
