#pragma once

#include <concepts>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <accelsched/placement/policy.hpp>

namespace accelsched {
namespace detail {
/// Also accepts a type whose functions are wrong, so that a `static_assert` can say what is wrong.
template <class Type>
concept MeantAsPolicy = requires(Type& policy, const Candidate& candidate) {
  policy.score(candidate);
}
|| requires { &Type::score; };
}  // namespace detail

/// Any copyable policy, chosen at run time. A copy carries on from what the original has learned.
class AnyPolicy {
 public:
  /// Wraps a policy, which must be copyable.
  template <class Type>
  requires(!std::same_as<Type, AnyPolicy> && detail::MeantAsPolicy<Type>) AnyPolicy(Type policy) {
    static_assert(
        Policy<Type>,
        "a policy needs `Score score(const Candidate&)`, an integer, "
        "and its other functions must be public, and named and declared as in policy.hpp");
    static_assert(std::copy_constructible<Type>, "AnyPolicy needs a policy that can be copied");
    if constexpr (Policy<Type> && std::copy_constructible<Type>)
      held_ = std::make_unique<Model<Type>>(std::move(policy));
  }

  /// Copies the wrapped policy, with what it has learned.
  AnyPolicy(const AnyPolicy& other) : held_(other.held_->clone()) {}
  /// Afterwards the source may only be assigned to or destroyed.
  AnyPolicy(AnyPolicy&&) noexcept = default;
  /// Replaces the wrapped policy with a copy of the other's.
  AnyPolicy& operator=(const AnyPolicy& other) { return *this = AnyPolicy{other}; }
  /// Afterwards the source may only be assigned to or destroyed.
  AnyPolicy& operator=(AnyPolicy&&) noexcept = default;
  ~AnyPolicy() = default;

  /// The wrapped policy's score.
  Score score(const Candidate& candidate) { return held_->score(candidate); }
  /// The wrapped policy's score for a network domain; see `hooks::score_domain`.
  Score score_domain(const Domain& domain, bool node_is_idle) {
    return held_->score_domain(domain, node_is_idle);
  }
  /// The wrapped policy's objection; see `hooks::check`.
  std::optional<Objection> check(const Candidate& candidate) { return held_->check(candidate); }
  /// The wrapped policy's choice of devices; see `hooks::pick_devices`.
  DeviceSet pick_devices(const DeviceChoice& choice) { return held_->pick_devices(choice); }
  /// The wrapped policy's order of nodes; see `hooks::tie_rank`.
  std::uint32_t tie_rank(std::size_t slot) { return held_->tie_rank(slot); }
  /// Whether the wrapped policy's scores may be cached; see `hooks::indexable`.
  bool indexable() { return held_->indexable(); }
  /// Shows the wrapped policy a request; see `hooks::observe`.
  void observe(const Request& request, const Census& census) { held_->observe(request, census); }
  /// Shows the wrapped policy a gang; see `hooks::observe_gang`.
  void observe_gang(const Gang& gang, const Census& census) { held_->observe_gang(gang, census); }
  /// The wrapped policy's epoch; see `hooks::epoch`.
  std::uint64_t epoch() { return held_->epoch(); }
  /// What the wrapped policy has learned; see `hooks::save`.
  [[nodiscard]] std::string save() const { return held_->save(); }
  /// Restores the wrapped policy; see `hooks::restore`.
  void restore(std::string_view state) { held_->restore(state); }

  /// False if the policy has no `check`, so that there is no need to ask.
  [[nodiscard]] bool has_check() const { return held_->has_check(); }
  /// The names of the optional functions that the wrapped policy has.
  [[nodiscard]] std::vector<std::string> hook_names() const { return held_->hook_names(); }

 private:
  struct Interface {
    virtual ~Interface() = default;
    [[nodiscard]] virtual std::unique_ptr<Interface> clone() const = 0;
    virtual Score score(const Candidate&) = 0;
    virtual Score score_domain(const Domain&, bool) = 0;
    virtual std::optional<Objection> check(const Candidate&) = 0;
    virtual DeviceSet pick_devices(const DeviceChoice&) = 0;
    virtual std::uint32_t tie_rank(std::size_t) = 0;
    virtual bool indexable() = 0;
    virtual void observe(const Request&, const Census&) = 0;
    virtual void observe_gang(const Gang&, const Census&) = 0;
    virtual std::uint64_t epoch() = 0;
    [[nodiscard]] virtual std::string save() const = 0;
    virtual void restore(std::string_view) = 0;
    [[nodiscard]] virtual bool has_check() const = 0;
    [[nodiscard]] virtual std::vector<std::string> hook_names() const = 0;
  };

  template <class Type>
  struct Model final : Interface {
    explicit Model(Type given) : policy(std::move(given)) {}
    [[nodiscard]] std::unique_ptr<Interface> clone() const override {
      return std::make_unique<Model>(policy);
    }
    Score score(const Candidate& candidate) override { return policy.score(candidate); }
    Score score_domain(const Domain& domain, bool node_is_idle) override {
      return hooks::score_domain(policy, domain, node_is_idle);
    }
    std::optional<Objection> check(const Candidate& candidate) override {
      return hooks::check(policy, candidate);
    }
    DeviceSet pick_devices(const DeviceChoice& choice) override {
      return hooks::pick_devices(policy, choice);
    }
    std::uint32_t tie_rank(std::size_t slot) override { return hooks::tie_rank(policy, slot); }
    bool indexable() override { return hooks::indexable(policy); }
    void observe(const Request& request, const Census& census) override {
      hooks::observe(policy, request, census);
    }
    void observe_gang(const Gang& gang, const Census& census) override {
      hooks::observe_gang(policy, gang, census);
    }
    std::uint64_t epoch() override { return hooks::epoch(policy); }
    [[nodiscard]] std::string save() const override { return hooks::save(policy); }
    void restore(std::string_view state) override { hooks::restore(policy, state); }
    [[nodiscard]] bool has_check() const override { return detail::has_check(policy); }
    [[nodiscard]] std::vector<std::string> hook_names() const override {
      return detail::hooks_of(policy);
    }

    Type policy;
  };

  std::unique_ptr<Interface> held_;
};

}  // namespace accelsched
