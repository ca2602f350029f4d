#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include <boost/container/small_vector.hpp>

#include <accelsched/detail/text.hpp>
#include <accelsched/detail/wide.hpp>
#include <accelsched/resource/resource_vector.hpp>

namespace accelsched {

namespace detail {
class Bookkeeper;
}

/// An exact sum of amounts. It has 128 bits, so no cluster overflows it.
class Total {
 public:
  constexpr Total() = default;

  constexpr Total& operator+=(Amount amount) { return change(amount.units(), amount.unit()); }
  /// Only what was added may be subtracted.
  constexpr Total& operator-=(Amount amount) { return change(-amount.units(), amount.unit()); }

  [[nodiscard]] constexpr bool is_zero() const { return units_ == 0; }

  [[nodiscard]] constexpr Unit unit() const { return unit_; }

  /// In wholes, or in bytes.
  [[nodiscard]] constexpr double to_double() const {
    return static_cast<double>(units_) / (unit_ == Unit::bytes ? 1.0 : Quantity::units_per_whole);
  }

  friend constexpr bool operator==(Total a, Total b) { return a.units_ == b.units_; }
  friend constexpr bool operator==(Total a, Amount b) { return a.units_ == b.units(); }
  friend std::string to_string(Total total) {
    return detail::amount_text(total.units_, total.unit_);
  }

 private:
  constexpr Total& change(std::int64_t units, Unit unit) {
    units_ += units;
    unit_ = unit;
    return *this;
  }

  detail::Wide units_ = 0;
  Unit unit_ = Unit::billionths;
};

/// A `Total` for each scalar resource and each kind of device.
class Totals {
 public:
  [[nodiscard]] Total cpus() const { return cpus_; }
  [[nodiscard]] Total memory() const { return memory_; }
  [[nodiscard]] Total gpus() const { return of("gpu"); }

  /// By the name of a resource or of a kind of device.
  [[nodiscard]] Total of(std::string_view name) const {
    if (name == cpus_name) return cpus_;
    if (name == memory_name) return memory_;
    for (const Entry& entry : others_) {
      if (entry.name == name) return entry.total;
    }
    return {};
  }

  [[nodiscard]] bool is_zero() const {
    return cpus_.is_zero() && memory_.is_zero() &&
           std::all_of(others_.begin(), others_.end(),
                       [](const Entry& entry) { return entry.total.is_zero(); });
  }

 private:
  friend class detail::Bookkeeper;

  struct Entry {
    Total total;
    std::string name;
  };

  Total& other(std::string_view name) {
    for (Entry& entry : others_) {
      if (detail::same_name(entry.name, name)) return entry.total;
    }
    return others_.emplace_back(Entry{{}, std::string(name)}).total;
  }

  Total cpus_;
  Total memory_;
  boost::container::small_vector<Entry, 1> others_;
};

}  // namespace accelsched
