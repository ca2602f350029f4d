#pragma once

#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include <boost/container/small_vector.hpp>

#include <accelsched/detail/config.hpp>
#include <accelsched/detail/hash.hpp>
#include <accelsched/resource/quantity.hpp>

namespace accelsched {

/// The name of CPUs, wherever resources go by name.
inline constexpr std::string_view cpus_name = "cpus";
/// The name of a node's main memory, wherever resources go by name.
inline constexpr std::string_view memory_name = "memory";

/// An amount of one scalar resource.
struct Resource {
  /// "cpus", "memory", or any name that the host picks, such as "licences".
  std::string name{};
  /// How much of it.
  Amount amount{};

  /// Equal if the name and the amount are.
  friend bool operator==(const Resource&, const Resource&) = default;
};

/// So many CPUs, which may be a fraction.
Resource cpus(Quantity amount);
/// So much main memory.
Resource memory(Bytes amount);
/// A named resource that is counted, such as licences.
Resource resource(std::string name, Quantity amount);
/// A named resource that is measured in bytes, such as scratch disk.
Resource resource(std::string name, Bytes amount);

/// A resource of which there is too little.
struct Shortage {
  /// Its name, which points into the vector that needed it.
  std::string_view resource{};
  /// How much was asked for.
  Amount needed{};
  /// How much there is.
  Amount available{};
};

namespace detail {
struct Refill;
}

/// Amounts of CPUs, memory and any named resources. What it does not list is zero.
class ResourceVector {
 public:
  /// No resources.
  ResourceVector() = default;

  /// `{cpus(4), memory(16_GiB)}`. Throws `InvalidInput` if a name is listed twice, or as `set`
  /// does.
  ResourceVector(std::initializer_list<Resource> resources);

  // Most vectors have no named resource, and the defaults would cost several times as much.

  /// A copy.
  ResourceVector(const ResourceVector& other) : cpus_(other.cpus_), memory_(other.memory_) {
    if (!other.named_.empty()) copy_named(other);
  }
  /// Takes over the other's amounts.
  ResourceVector(ResourceVector&& other) noexcept : cpus_(other.cpus_), memory_(other.memory_) {
    if (!other.named_.empty()) move_named(other);
  }
  /// Becomes a copy.
  ResourceVector& operator=(const ResourceVector& other) {
    if (this != &other && either_has_names(other)) copy_named(other);
    cpus_ = other.cpus_;
    memory_ = other.memory_;
    return *this;
  }
  /// Takes over the other's amounts.
  ResourceVector& operator=(ResourceVector&& other) noexcept {
    if (this != &other && either_has_names(other)) move_named(other);
    cpus_ = other.cpus_;
    memory_ = other.memory_;
    return *this;
  }
  ~ResourceVector() = default;

  /// The number of CPUs.
  [[nodiscard]] Quantity cpus() const { return cpus_; }
  /// The main memory.
  [[nodiscard]] Bytes memory() const { return memory_; }

  /// The non-zero resources other than CPUs and memory, by name.
  [[nodiscard]] std::span<const Resource> named() const { return {named_.data(), named_.size()}; }

  /// The amount of any resource, in its own `Unit`.
  [[nodiscard]] std::int64_t units_of(std::string_view name) const {
    if (name == cpus_name) return cpus_.units();
    if (name == memory_name) return memory_.units();
    const Resource* found = find(name);
    return found != nullptr ? found->amount.units() : 0;
  }

  /// Whether every amount is zero.
  [[nodiscard]] bool empty() const {
    return cpus_.is_zero() && memory_.is_zero() && named_.empty();
  }

  /// Calls `visit(name, amount)` for each non-zero resource: CPUs, memory, then the rest by name.
  template <class Visit>
  void for_each(Visit&& visit) const {
    if (!cpus_.is_zero()) visit(cpus_name, Amount{cpus_});
    if (!memory_.is_zero()) visit(memory_name, Amount{memory_});
    for (const Resource& entry : named_) visit(std::string_view{entry.name}, entry.amount);
  }

  /// Replaces the amount of one resource; zero removes it. Throws `InvalidInput` for an empty name,
  /// for CPUs in bytes, and for memory as a plain number.
  void set(const Resource& given);

  /// The first resource, in the order of `for_each`, of which `available` has less than this.
  [[nodiscard]] std::optional<Shortage> shortage_in(const ResourceVector& available) const {
    if (cpus_ > available.cpus_) return Shortage{cpus_name, cpus_, available.cpus_};
    if (memory_ > available.memory_) return Shortage{memory_name, memory_, available.memory_};
    for (const Resource& needed : named_) {
      const Amount there = available.counterpart_of(needed);
      if (needed.amount.units() > there.units()) return Shortage{needed.name, needed.amount, there};
    }
    return std::nullopt;
  }

  /// Whether `available` has at least this much of every resource.
  [[nodiscard]] bool fits_in(const ResourceVector& available) const {
    if (cpus_ > available.cpus_ || memory_ > available.memory_) return false;
    return named_.empty() || !shortage_in(available);
  }

  /// Adds resource by resource. Throws `InvalidInput` if a sum overflows or the units differ.
  ResourceVector& operator+=(const ResourceVector& more);
  /// Subtracts resource by resource. Throws `InvalidInput` if an amount would fall below zero.
  ResourceVector& operator-=(const ResourceVector& less);

  /// Equal if every amount is.
  friend bool operator==(const ResourceVector&, const ResourceVector&) = default;

 private:
  friend struct detail::Refill;

  static void expect_unit(const Resource& given, Unit unit);

  [[nodiscard]] const Resource* find(std::string_view name) const {
    for (const Resource& entry : named_) {
      if (entry.name == name) return &entry;
    }
    return nullptr;
  }

  [[nodiscard]] Amount counterpart_of(const Resource& other) const {
    const Resource* own = find(other.name);
    if (own == nullptr) return Amount::from_units(0, other.amount.unit());
    if (own->amount.unit() != other.amount.unit()) expect_unit(*own, other.amount.unit());
    return own->amount;
  }

  [[nodiscard]] bool either_has_names(const ResourceVector& other) const {
    return !named_.empty() || !other.named_.empty();
  }
  void copy_named(const ResourceVector& other);
  void move_named(ResourceVector& other) noexcept;

  void set_named(const std::string& name, Amount amount);

  template <class Operation>
  ResourceVector& combine(const ResourceVector& other, Operation operation);
  template <class Operation>
  void combine_named(const ResourceVector& other, Operation operation);

  Quantity cpus_;
  Bytes memory_;
  boost::container::small_vector<Resource, 1> named_;
};

/// The sum, with the checks of `+=`.
ResourceVector operator+(ResourceVector a, const ResourceVector& b);
/// The difference, with the checks of `-=`.
ResourceVector operator-(ResourceVector a, const ResourceVector& b);

/// The non-zero amounts: "cpus 4, memory 16 GiB", or "nothing".
std::string to_string(const ResourceVector& resources);

namespace detail {

inline void hash_into(Hasher& hasher, const ResourceVector& resources) {
  hasher.add(resources.cpus().units()).add(resources.memory().units());
  for (const Resource& entry : resources.named()) hasher.add(entry.name).add(entry.amount.units());
}

}  // namespace detail
}  // namespace accelsched

#ifndef ACCELSCHED_COMPILED
#include <accelsched/resource/resource_vector.ipp>
#endif
