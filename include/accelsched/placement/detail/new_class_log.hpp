#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <vector>

#include <accelsched/detail/config.hpp>
#include <accelsched/placement/detail/fit.hpp>

namespace accelsched::detail {

/// Four numbers that summarise what a node state has free, or what a shape needs. Comparing two
/// summaries rules out most of a busy cluster without reading its states; what passes still takes
/// the fit test.
struct alignas(16) ResourceSummary {
  float cpus = -1;  // so that a default summary covers no need
  float memory = 0;
  float largest_share = 0;
  float whole_devices = 0;

  // Conversion to float keeps order, so rounding can only let too much pass.
  static ResourceSummary in(const Hardware& hardware, const NodeState& state) {
    if (state.cordoned) return {};
    Quantity largest;
    int whole = 0;
    for (const std::size_t device : hardware.healthy()) {
      largest = std::max(largest, state.free_shares[device]);
      whole += state.free_shares[device] == 1 ? 1 : 0;
    }
    return of(state.free, largest, static_cast<std::size_t>(whole));
  }

  static ResourceSummary needed_by(const Shape& shape) {
    Quantity largest;
    std::size_t whole = 0;
    for (const DeviceRequest& request : shape.devices) {
      largest = std::max({largest, request.share, Quantity::from_units(1)});
      whole += request.share == 1 ? request.count : 0;
    }
    return of(shape.resources, largest, whole);
  }

  [[nodiscard]] bool covers(const ResourceSummary& need) const {
    using Lanes = float __attribute__((vector_size(16)));
    const auto short_of = std::bit_cast<std::array<std::uint64_t, 2>>(std::bit_cast<Lanes>(*this) <
                                                                      std::bit_cast<Lanes>(need));
    return (short_of[0] | short_of[1]) == 0;
  }

 private:
  static ResourceSummary of(const ResourceVector& scalars, Quantity largest, std::size_t whole) {
    return {static_cast<float>(scalars.cpus().units()),
            static_cast<float>(scalars.memory().units()), static_cast<float>(largest.units()),
            static_cast<float>(whole)};
  }
};

/// The node classes in the order in which they got their present version, oldest first. Their
/// summaries are contiguous, so that finding the few new classes that may suit a shape is one pass
/// of vector comparisons.
class NewClassLog {
 public:
  using Cursor = std::uint64_t;

  /// Moves the class to the end of the log, or adds it there.
  void append(std::uint32_t node_class, const ResourceSummary& summary);

  /// Takes the class out of the log, if it is in it.
  void remove(std::uint32_t node_class);

  /// Visits the classes appended after `since` whose summary covers `need`. Each is passed to
  /// `announce` a little earlier, so that it can be prefetched. Returns the next cursor.
  template <class Announce, class Visit>
  Cursor visit_since(Cursor since, const ResourceSummary& need, Announce&& announce,
                     Visit&& visit) const {
    // Each entry advances `now_` by one, so at most that many entries are new.
    const auto recent =
        static_cast<std::ptrdiff_t>(std::min<Cursor>(now_ - since, entries_.size()));
    auto first = entries_.end() - recent;
    if (first != entries_.end() && first->made <= since) {
      first = std::partition_point(first, entries_.end(),
                                   [&](const Entry& entry) { return entry.made <= since; });
    }
    for (auto block = static_cast<std::size_t>(first - entries_.begin()); block < entries_.size();
         block += 64) {
      const std::size_t size = std::min<std::size_t>(64, entries_.size() - block);
      std::uint64_t passed = 0;
      for (std::size_t at = 0; at < size; ++at) {
        passed |= static_cast<std::uint64_t>(summaries_[block + at].covers(need)) << at;
      }
      const auto for_each_passed = [&](auto& use) {
        for (std::uint64_t rest = passed; rest != 0; rest &= rest - 1) {
          use(entries_[block + static_cast<std::size_t>(std::countr_zero(rest))].node_class);
        }
      };
      for_each_passed(announce);
      for_each_passed(visit);
    }
    return now_;
  }

 private:
  static constexpr std::uint32_t none = UINT32_MAX;

  struct Entry {
    Cursor made;
    std::uint32_t node_class;
  };

  void compact();

  std::vector<ResourceSummary> summaries_;
  std::vector<Entry> entries_;
  std::vector<std::uint32_t> positions_;  // by class
  std::size_t removed_ = 0;
  Cursor now_ = 0;
};

}  // namespace accelsched::detail

#ifndef ACCELSCHED_COMPILED
#include <accelsched/placement/detail/new_class_log.ipp>
#endif
