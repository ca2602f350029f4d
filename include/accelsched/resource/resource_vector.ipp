#pragma once

#include <algorithm>
#include <utility>

#include <accelsched/resource/resource_vector.hpp>

namespace accelsched {

ACCELSCHED_INLINE Resource cpus(Quantity amount) { return {std::string(cpus_name), amount}; }

ACCELSCHED_INLINE Resource memory(Bytes amount) { return {std::string(memory_name), amount}; }

ACCELSCHED_INLINE Resource resource(std::string name, Quantity amount) {
  return {std::move(name), amount};
}

ACCELSCHED_INLINE Resource resource(std::string name, Bytes amount) {
  return {std::move(name), amount};
}

ACCELSCHED_INLINE ResourceVector::ResourceVector(std::initializer_list<Resource> resources) {
  for (const Resource& given : resources) {
    if (units_of(given.name) != 0) throw InvalidInput(given.name + " is listed twice");
    set(given);
  }
}

ACCELSCHED_INLINE void ResourceVector::set(const Resource& given) {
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

ACCELSCHED_INLINE ResourceVector& ResourceVector::operator+=(const ResourceVector& more) {
  return combine(more, [](auto a, auto b) { return a + b; });
}

ACCELSCHED_INLINE ResourceVector& ResourceVector::operator-=(const ResourceVector& less) {
  return combine(less, [](auto a, auto b) { return a - b; });
}

ACCELSCHED_INLINE void ResourceVector::expect_unit(const Resource& given, Unit unit) {
  if (given.amount.unit() == unit) return;
  throw InvalidInput(given.name + " is given both in bytes and as a plain number");
}

ACCELSCHED_INLINE void ResourceVector::copy_named(const ResourceVector& other) {
  named_ = other.named_;
}

ACCELSCHED_INLINE void ResourceVector::move_named(ResourceVector& other) noexcept {
  named_ = std::move(other.named_);
}

ACCELSCHED_INLINE void ResourceVector::set_named(const std::string& name, Amount amount) {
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
ResourceVector& ResourceVector::combine(const ResourceVector& other, Operation operation) {
  const Quantity cpus = operation(cpus_, other.cpus_);
  const Bytes memory = operation(memory_, other.memory_);
  if (!other.named_.empty()) combine_named(other, operation);
  cpus_ = cpus;
  memory_ = memory;
  return *this;
}

template <class Operation>
[[gnu::noinline]] void ResourceVector::combine_named(const ResourceVector& other,
                                                     Operation operation) {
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
  // Only adding a name can still fail, for want of memory, so that case works on a copy. The
  // other case must not allocate: `Cluster` relies on it.
  if (gains_names) {
    ResourceVector result = *this;
    apply_to(result);
    named_ = std::move(result.named_);
  } else {
    apply_to(*this);
  }
}

ACCELSCHED_INLINE ResourceVector operator+(ResourceVector a, const ResourceVector& b) {
  return a += b;
}

ACCELSCHED_INLINE ResourceVector operator-(ResourceVector a, const ResourceVector& b) {
  return a -= b;
}

ACCELSCHED_INLINE std::string to_string(const ResourceVector& resources) {
  std::string text;
  resources.for_each([&](std::string_view name, Amount amount) {
    text.append(text.empty() ? "" : ", ").append(name).append(" ").append(to_string(amount));
  });
  return text.empty() ? "nothing" : text;
}

}  // namespace accelsched
