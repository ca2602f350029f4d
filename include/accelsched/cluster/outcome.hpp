#pragma once

#include <utility>
#include <variant>

#include <accelsched/cluster/refusal.hpp>

namespace accelsched {

/// A value, or the reason why there is none. Reading the side that is not there throws `Error`.
template <class Value>
class [[nodiscard]] Outcome {
 public:
  Outcome(Value value) : held_(std::move(value)) {}
  Outcome(Refusal refusal) : held_(std::move(refusal)) {}

  explicit operator bool() const { return held_.index() == 0; }

  const Value& operator*() const& { return value_of(held_); }
  Value operator*() && { return std::move(value_of(held_)); }
  const Value* operator->() const { return &value_of(held_); }

  [[nodiscard]] const Refusal& refusal() const& {
    if (*this) throw Error("there is no refusal: the call succeeded");
    return std::get<Refusal>(held_);
  }
  [[nodiscard]] Refusal refusal() && { return std::as_const(*this).refusal(); }

  friend bool operator==(const Outcome&, const Outcome&) = default;

 private:
  template <class Held>
  static auto& value_of(Held& held) {
    if (held.index() != 0) throw Error("refused: " + to_string(std::get<Refusal>(held)));
    return std::get<Value>(held);
  }

  std::variant<Value, Refusal> held_;
};

}  // namespace accelsched
