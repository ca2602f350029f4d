#pragma once

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include <boost/container/small_vector.hpp>

#include <accelsched/detail/hash.hpp>
#include <accelsched/resource/quantity.hpp>

namespace accelsched {

inline constexpr std::string_view cpus_name = "cpus";
inline constexpr std::string_view memory_name = "memory";

/// An amount of one scalar resource.
struct Resource {
  std::string name{};
  Amount amount{};

  friend bool operator==(const Resource&, const Resource&) = default;
};

inline Resource cpus(Quantity amount) { return {std::string(cpus_name), amount}; }
inline Resource memory(Bytes amount) { return {std::string(memory_name), amount}; }
inline Resource resource(std::string name, Quantity amount) { return {std::move(name), amount}; }
inline Resource resource(std::string name, Bytes amount) { return {std::move(name), amount}; }

/// A resource of which there is too little. The name points into the vector that needed it.
struct Shortage {
  std::string_view resource{};
  Amount needed{};
  Amount available{};
};

namespace detail {
struct Refill;
}

/// Amounts of CPUs, memory and any named resources. What it does not list is zero.
class ResourceVector {
 public:
  ResourceVector() = default;

  ResourceVector(std::initializer_list<Resource> resources) {
    for (const Resource& given : resources) {
      if (units_of(given.name) != 0) throw InvalidInput(given.name + " is listed twice");
      set(given);
    }
  }

  [[nodiscard]] Quantity cpus() const { return cpus_; }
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

  void set(const Resource& given) {
    if (given.name.empty()) throw InvalidInput("a resource needs a name");
    if (given.name == cpus_name) {
      expect_unit(given, Unit::billionths);
      cpus_ = Quantity::from_units(given.amount.units());
    } else if (given.name == memory_name) {
      expect_unit(given, Unit::bytes);
      memory_ = Bytes::from_units(given.amount.units());
    } else {
      set_named(given.name, given.amount);
    }
  }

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

  [[nodiscard]] bool fits_in(const ResourceVector& available) const {
    return !shortage_in(available);
  }

  ResourceVector& operator+=(const ResourceVector& more) {
    return combine(more, [](auto a, auto b) { return a + b; });
  }
  /// Throws if any amount would fall below zero.
  ResourceVector& operator-=(const ResourceVector& less) {
    return combine(less, [](auto a, auto b) { return a - b; });
  }
  friend ResourceVector operator+(ResourceVector a, const ResourceVector& b) { return a += b; }
  friend ResourceVector operator-(ResourceVector a, const ResourceVector& b) { return a -= b; }
  friend bool operator==(const ResourceVector&, const ResourceVector&) = default;

 private:
  friend struct detail::Refill;

  static void expect_unit(const Resource& given, Unit unit) {
    if (given.amount.unit() == unit) return;
    throw InvalidInput(given.name + " is given both in bytes and as a plain number");
  }

  [[nodiscard]] const Resource* find(std::string_view name) const {
    for (const Resource& entry : named_) {
      if (entry.name == name) return &entry;
    }
    return nullptr;
  }

  [[nodiscard]] Amount counterpart_of(const Resource& other) const {
    const Resource* own = find(other.name);
    if (own == nullptr) return Amount::from_units(0, other.amount.unit());
    expect_unit(*own, other.amount.unit());
    return own->amount;
  }

  void set_named(const std::string& name, Amount amount) {
    const auto at = std::find_if(named_.begin(), named_.end(),
                                 [&](const Resource& entry) { return entry.name >= name; });
    if (at == named_.end() || at->name != name) {
      if (amount.units() != 0) named_.insert(at, Resource{name, amount});
    } else if (amount.units() != 0) {
      at->amount = amount;
    } else {
      named_.erase(at);
    }
  }

  template <class Operation>
  ResourceVector& combine(const ResourceVector& other, Operation operation) {
    const Quantity cpus = operation(cpus_, other.cpus_);
    const Bytes memory = operation(memory_, other.memory_);
    const auto result_for = [&](const Resource& entry) {
      const Bytes units =
          operation(Bytes{counterpart_of(entry).units()}, Bytes{entry.amount.units()});
      return Amount::from_units(units.units(), entry.amount.unit());
    };
    bool gains_names = false;
    for (const Resource& entry : other.named_) {
      if (result_for(entry).units() != 0 && find(entry.name) == nullptr) gains_names = true;
    }
    const auto apply_to = [&](ResourceVector& result) {
      for (std::size_t at = other.named_.size(); at-- > 0;) {  // `other` may be this, and shrink
        result.set_named(other.named_[at].name, result_for(other.named_[at]));
      }
    };
    // Only a new name can fail now, for want of memory. The ledger counts on the rest needing none.
    if (gains_names) {
      ResourceVector result = *this;
      apply_to(result);
      named_ = std::move(result.named_);
    } else {
      apply_to(*this);
    }
    cpus_ = cpus;
    memory_ = memory;
    return *this;
  }

  Quantity cpus_;
  Bytes memory_;
  boost::container::small_vector<Resource, 1> named_;
};

/// "cpus 4, memory 16 GiB".
inline std::string to_string(const ResourceVector& resources) {
  std::string text;
  resources.for_each([&](std::string_view name, Amount amount) {
    text.append(text.empty() ? "" : ", ").append(name).append(" ").append(to_string(amount));
  });
  return text.empty() ? "nothing" : text;
}

namespace detail {

inline void hash_into(Hasher& hasher, const ResourceVector& resources) {
  hasher.add(resources.cpus().units()).add(resources.memory().units());
  for (const Resource& entry : resources.named()) hasher.add(entry.name).add(entry.amount.units());
}

}  // namespace detail
}  // namespace accelsched
