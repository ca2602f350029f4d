#pragma once

#include <utility>
#include <variant>

#include <accelsched/cluster/refusal.hpp>

namespace accelsched {

/// A value, or the reason why there is none. Reading the side that is not there throws `Error`.
template <class Value>
class [[nodiscard]] Outcome {
 public:
  /// A success.
  Outcome(Value value) : held_(std::move(value)) {}
  /// A failure, with its reason.
  Outcome(Refusal refusal) : held_(std::move(refusal)) {}

  /// True for a success.
  explicit operator bool() const { return held_.index() == 0; }

  /// The value. Throws `Error`, with the refusal's text, if there is none.
  const Value& operator*() const& { return value_of(held_); }
  /// Moves the value out. Throws `Error` if there is none.
  Value operator*() && { return std::move(value_of(held_)); }
  /// A member of the value. Throws `Error` if there is none.
  const Value* operator->() const { return &value_of(held_); }

  /// The reason for the failure. Throws `Error` after a success.
  [[nodiscard]] const Refusal& refusal() const& {
    if (*this) throw Error("there is no refusal: the call succeeded");
    return std::get<Refusal>(held_);
  }
  /// A copy of the reason, which outlives a temporary. Throws `Error` after a success.
  [[nodiscard]] Refusal refusal() && { return std::as_const(*this).refusal(); }

  /// Equal if they hold equal values or equal refusals.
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
