#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstdint>
#include <functional>
#include <optional>

#include <accelsched/resource/quantity.hpp>
#include <accelsched/scheduling/time.hpp>

namespace accelsched {

/// What an order knows of a job. Sizes are for its fewest members.
struct JobFacts {
  Time submitted{};
  std::int32_t priority = 0;
  std::optional<Duration> limit{};
  std::size_t members = 1;
  /// Shares of devices of any kind, added up.
  double devices = 0;
  double cpus = 0;
};

/// Lower goes first, and of equal keys the earlier submission.
using OrderKey = std::array<std::int64_t, 2>;

/// Has queues take turns by their shares of the cluster.
struct FairSharing {
  /// If set, past use counts too, and this is how long it takes to count half.
  std::optional<Duration> half_life{};
  /// How much the average past share weighs against the present one.
  double history_weight = 1;
};

/// Says which waiting job is considered first. Only `key` is required:
///
///     OrderKey key(const JobFacts&) const  // asked at submission, and at a restore
///     FairSharing sharing() const          // keys then only order jobs within a queue
///
/// A key is fixed, so that no event has to sort the queue. To age a job, add to `submitted`.
template <class Type>
concept Order = std::copy_constructible<Type> && requires(const Type& order, const JobFacts& job) {
  { order.key(job) } -> std::convertible_to<OrderKey>;
};

namespace detail {
/// Lets a near miss through, so that the compiler says what is wrong with it.
template <class Type>
concept MeantAsOrder = Order<Type> || requires {
  &Type::key;
};
}  // namespace detail

/// Any order, chosen at run time.
class AnyOrder {
 public:
  template <class Type>
  requires(!std::same_as<Type, AnyOrder> && detail::MeantAsOrder<Type>) AnyOrder(Type order) {
    static_assert(Order<Type>,
                  "an order is copyable and has `OrderKey key(const JobFacts&) const`");
    if constexpr (
        requires { order.sharing(); } || requires { &Type::sharing; })
      sharing_ = order.sharing();
    if constexpr (Order<Type>)
      key_ = [held = std::move(order)](const JobFacts& job) { return held.key(job); };
  }

  [[nodiscard]] OrderKey key(const JobFacts& job) const { return key_(job); }
  [[nodiscard]] const std::optional<FairSharing>& sharing() const { return sharing_; }

 private:
  std::function<OrderKey(const JobFacts&)> key_;
  std::optional<FairSharing> sharing_;
};

}  // namespace accelsched
