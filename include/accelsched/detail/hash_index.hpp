#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include <accelsched/detail/config.hpp>

namespace accelsched::detail {

/// Finds rows of a caller's table by hash. It stores no keys, so a look-up builds none, and it
/// allocates only when the table grows.
class HashIndex {
 public:
  /// The row with this hash that `matches` accepts.
  template <class Matches>
  [[nodiscard]] std::optional<std::uint32_t> find(std::uint64_t hash, Matches matches) const {
    if (buckets_.empty()) return std::nullopt;
    for (auto row = buckets_[bucket_of(hash)]; row != none; row = links_[row].next) {
      if (links_[row].hash == hash && matches(row)) return row;
    }
    return std::nullopt;
  }

  /// For tables in which the hash is the key.
  [[nodiscard]] std::optional<std::uint32_t> find(std::uint64_t hash) const {
    return find(hash, [](std::uint32_t /*row*/) { return true; });
  }

  /// Allocates ahead, so that inserting `row` cannot throw.
  void make_room_for(std::uint32_t row) {
    if (row >= links_.size()) grow(row);
  }

  /// Lists `row` under `hash`. The row must not be listed already.
  void insert(std::uint32_t row, std::uint64_t hash) {
    make_room_for(row);
    link(row, hash);
  }

  /// Unlists `row`, which must be listed.
  void erase(std::uint32_t row) {
    auto* from = &buckets_[bucket_of(links_[row].hash)];
    while (*from != row) from = &links_[*from].next;
    *from = links_[row].next;
  }

 private:
  static constexpr std::uint32_t none = UINT32_MAX;
  struct Link {
    std::uint64_t hash = 0;
    std::uint32_t next = none;
  };

  [[nodiscard]] std::size_t bucket_of(std::uint64_t hash) const {
    return hash & (buckets_.size() - 1);
  }

  void link(std::uint32_t row, std::uint64_t hash) {
    auto& first = buckets_[bucket_of(hash)];
    links_[row] = {hash, first};
    first = row;
  }

  void grow(std::uint32_t row);

  std::vector<std::uint32_t> buckets_;
  std::vector<Link> links_;
};

}  // namespace accelsched::detail

#ifndef ACCELSCHED_COMPILED
#include <accelsched/detail/hash_index.ipp>
#endif
