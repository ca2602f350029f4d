#include "callbacks.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include <accelsched/detail/on_exception.hpp>
#include <accelsched/placement/policies/compose.hpp>

#include "../io/builtins/builtins.hpp"
#include "convert/records.hpp"
#include "lent.hpp"

namespace accelsched::python {
namespace {

/// Integers that are in the same order as the numbers, which must not be NaN.
std::int64_t in_order(double number) {
  const auto size = std::bit_cast<std::int64_t>(std::abs(number));
  return number < 0 ? -size : size;
}

double number_from(nb::handle given, Label label) {
  const auto number = from_python<double>(given, label);
  if (std::isnan(number)) wrong_value(label, "cannot be NaN");
  return number;
}

/// A score counts in billionths, as the built-in ones do. Beyond a billion that would overflow, so
/// only the order is kept there. That will not do for a sum, in which it has this `weight`.
Score score_from(nb::handle given, Label label, std::optional<double> weight) {
  constexpr double billion = 1e9;
  const double score = number_from(given, label);
  if (weight && std::abs(score) * std::max(std::abs(*weight), 1.0) > billion)
    wrong_value(label, "a score that is added to others must be within ±1e9, times its weight");
  if (std::abs(score) <= billion) return std::llround(score * billion);
  const Score size =
      std::llround(billion * billion) + (in_order(std::abs(score)) - in_order(billion));
  return score < 0 ? -size : size;
}

/// What a policy is to the one that it is a part of.
struct Use {
  /// Whether it may lack `score`.
  bool is_filter = false;
  /// Set if its score is added to others.
  std::optional<double> weight{};
};

/// A method that the user's object may lack.
class Hook {
 public:
  Hook(const std::vector<std::string>& present, const char* name)
      : name_(std::ranges::count(present, name) != 0 ? interned(name) : nb::handle{}) {}

  explicit operator bool() const { return name_.is_valid(); }

  nb::object operator()(nb::handle self, const auto&... arguments) const {
    return call_method(self, name_, arguments...);
  }

  /// For one without parameters, which may be a plain attribute too.
  [[nodiscard]] nb::object value(nb::handle self) const {
    const nb::object found = attribute(self, name_);
    return PyCallable_Check(found.ptr()) != 0 ? call(found, {}) : found;
  }

 private:
  nb::handle name_;
};

/// The user's object, as a C++ value that can be copied.
class UserObject {
 public:
  UserObject(nb::handle given, Retained& retained)
      : retained_(&retained), object_(retained.keep(given)) {}
  UserObject(const UserObject& other)
      : retained_(other.retained_), copy_(other.copy_), object_(other.object_) {
    if (!retained_->copies_deeply) return;
    copy_ = call(from_package("_policies").attr("copy_of"), nb::make_tuple(object_));
    object_ = copy_;
  }
  UserObject(UserObject&&) noexcept = default;
  UserObject& operator=(const UserObject&) = delete;
  UserObject& operator=(UserObject&&) = delete;
  ~UserObject() = default;

  [[nodiscard]] nb::handle get() const { return object_; }
  [[nodiscard]] Retained& retained() const { return *retained_; }

  /// Returns `ask(object)`, and notes what that throws.
  template <class Ask>
  auto operator()(Ask ask) const {
    return detail::on_exception([&] { return ask(object_); },
                                [this] {
                                  if (retained_->failure != nullptr)
                                    *retained_->failure = std::current_exception();
                                });
  }

 private:
  Retained* retained_;
  nb::object copy_;
  nb::handle object_;
};

class PythonPolicy {
 public:
  PythonPolicy(nb::handle given, Retained& retained, Use use)
      : hooks_(from_python<std::vector<std::string>>(
            call(from_package("_policies").attr("hooks_of"), nb::make_tuple(given, use.is_filter)),
            {})),
        object_(given, retained),
        weight_(score_domain_ ? use.weight.value_or(1) : use.weight) {}

  [[nodiscard]] Score score(const Candidate& candidate) const {
    if (!score_) return 0;
    return object_([&](nb::handle self) {
      return score_from(score_(self, Lent<Candidate>::Loan{candidate}), {"the result of score"},
                        weight_);
    });
  }

  [[nodiscard]] Score score_domain(const Domain& domain, bool node_is_idle) const {
    if (!score_domain_) return 0;
    return object_([&](nb::handle self) {
      return score_from(score_domain_(self, to_python(domain), to_python(node_is_idle)),
                        {"the result of score_domain"}, weight_);
    });
  }

  [[nodiscard]] std::optional<Objection> check(const Candidate& candidate) const {
    if (!check_) return std::nullopt;
    return object_([&](nb::handle self) -> std::optional<Objection> {
      const nb::object reason = check_(self, Lent<Candidate>::Loan{candidate});
      if (reason.is_none()) return std::nullopt;
      const Label label{"the result of check"};
      if (!nb::isinstance<nb::str>(reason))
        wrong_type(label, "None to allow the candidate, or a str that says why not", reason);
      return Objection{kept(from_python<std::string>(reason, label))};
    });
  }

  [[nodiscard]] DeviceSet pick_devices(const DeviceChoice& choice) const {
    if (!pick_devices_) return {};
    return object_([&](nb::handle self) {
      const nb::object picked = pick_devices_(self, Lent<DeviceChoice>::Loan{choice});
      return picked.is_none() ? DeviceSet{}
                              : from_python<DeviceSet>(picked, {"the result of pick_devices"});
    });
  }

  [[nodiscard]] std::uint32_t tie_rank(std::size_t slot) const {
    if (!tie_rank_) return 0;
    return object_([&](nb::handle self) {
      return from_python<std::uint32_t>(tie_rank_(self, to_python(slot)),
                                        {"the result of tie_rank"});
    });
  }

  /// It is asked once, since the library counts on its never changing.
  [[nodiscard]] bool indexable() const { return is_indexable_; }

  void observe(const Request& request, const Census& census) const {
    show(observe_, request, census);
  }
  void observe_gang(const Gang& gang, const Census& census) const {
    show(observe_gang_, gang, census);
  }

  [[nodiscard]] std::uint64_t epoch() const {
    if (!epoch_) return 0;
    return object_(
        [&](nb::handle self) { return from_python<std::uint64_t>(epoch_.value(self), {"epoch"}); });
  }

  [[nodiscard]] std::string save() const {
    if (!save_) return {};
    return object_([&](nb::handle self) {
      const nb::object state = save_(self);
      if (!nb::isinstance<nb::bytes>(state)) wrong_type({"the result of save"}, "bytes", state);
      const auto bytes = nb::borrow<nb::bytes>(state);
      return std::string(title) + std::string(bytes.c_str(), bytes.size());
    });
  }

  /// A snapshot may hold the state of a built-in policy, which the user's could not read.
  void restore(std::string_view state) const {
    if (!restore_ || !state.starts_with(title)) return;
    state.remove_prefix(title.size());
    object_([&](nb::handle self) { restore_(self, nb::bytes(state.data(), state.size())); });
  }

  [[nodiscard]] bool has_check() const { return static_cast<bool>(check_); }
  [[nodiscard]] std::vector<std::string> hook_names() const {
    std::vector<std::string> optional = hooks_;
    std::erase(optional, "score");
    return optional;
  }

 private:
  static constexpr std::string_view title = "python 1\n";

  void show(const Hook& hook, const auto& work, const Census& census) const {
    if (hook)
      object_([&](nb::handle self) { hook(self, to_python(work), Lent<Census>::Loan{census}); });
  }

  /// The texts last as long as the placer, so there is a bound on those that have numbers in them.
  [[nodiscard]] std::string_view kept(std::string reason) const {
    constexpr std::size_t most_texts = 10'000;
    auto& texts = object_.retained().texts;
    if (texts.size() >= most_texts && !texts.contains(reason)) return "a filter";
    return *texts.insert(std::move(reason)).first;
  }

  [[nodiscard]] bool ask_indexable() const {
    const Hook hook{hooks_, "indexable"};
    return !hook || object_([&](nb::handle self) {
      return from_python<bool>(hook.value(self), {"indexable"});
    });
  }

  std::vector<std::string> hooks_;
  UserObject object_;
  Hook score_{hooks_, "score"};
  Hook score_domain_{hooks_, "score_domain"};
  Hook check_{hooks_, "check"};
  Hook pick_devices_{hooks_, "pick_devices"};
  Hook tie_rank_{hooks_, "tie_rank"};
  Hook observe_{hooks_, "observe"};
  Hook observe_gang_{hooks_, "observe_gang"};
  Hook epoch_{hooks_, "epoch"};
  Hook save_{hooks_, "save"};
  Hook restore_{hooks_, "restore"};
  bool is_indexable_ = ask_indexable();
  std::optional<double> weight_;
};

PolicyRecipe part_from(nb::handle given, Retained& retained, Use use);

/// A sum of any length is a chain of sums of two.
PolicyRecipe sum_from(nb::handle given, Retained& retained, std::optional<double> outer_weight) {
  constexpr std::size_t most_parts = 64;
  using Part = std::pair<std::int32_t, nb::object>;
  const auto parts =
      from_python<std::vector<Part>>(given.attr("parts"), {"a WeightedSum's weight"});
  if (parts.empty() || parts.size() > most_parts)
    wrong_value({"parts", "WeightedSum"}, "there must be 1 to 64");
  const bool adds = outer_weight || parts[0].first != 1 ||
                    std::ranges::any_of(parts.begin() + 1, parts.end(), &Part::first);
  std::vector<std::pair<std::int32_t, PolicyRecipe>> recipes;
  for (const Part& part : parts) {
    Use use{.is_filter = part.first == 0};
    if (adds) use.weight = outer_weight.value_or(1) * part.first;
    recipes.emplace_back(part.first, part_from(part.second, retained, use));
  }
  return [recipes](const MakeBuiltIn& make) {
    AnyPolicy sum = WeightedSum<AnyPolicy>{{recipes[0].first, recipes[0].second(make)}};
    for (std::size_t at = 1; at < recipes.size(); ++at) {
      sum = WeightedSum<AnyPolicy, AnyPolicy>{{1, std::move(sum)},
                                              {recipes[at].first, recipes[at].second(make)}};
    }
    return sum;
  };
}

PolicyRecipe copies_of(AnyPolicy policy) {
  return [held = std::make_shared<const AnyPolicy>(std::move(policy))](
             const MakeBuiltIn& /*make*/) { return *held; };
}

PolicyRecipe part_from(nb::handle given, Retained& retained, Use use) {
  static PythonClass sum_class{"WeightedSum"};
  const NestingGuard guard;
  const Label label{"policy"};
  if (nb::isinstance<nb::str>(given))
    return [name = from_python<std::string>(given, label)](const MakeBuiltIn& make) {
      return make(name);
    };
  if (sum_class.has_instance(given)) return sum_from(given, retained, use.weight);
  if (use.is_filter && is_record<IdleDeviceReserve>(given))
    return copies_of(
        detail::Indifferent<IdleDeviceReserve>{from_python<IdleDeviceReserve>(given, label)});
  return copies_of(PythonPolicy{given, retained, use});
}

class PythonOrder {
 public:
  PythonOrder(nb::handle given, Retained& retained) : object_(given, retained) {
    call(from_package("_policies").attr("check_order"), nb::make_tuple(given));
  }

  [[nodiscard]] OrderKey key(const JobFacts& job) const {
    const nb::object given = call_method(object_.get(), key_, to_python(job));
    const nb::tuple parts =
        nb::isinstance<nb::tuple>(given) ? nb::borrow<nb::tuple>(given) : nb::make_tuple(given);
    const Label label{"the result of key"};
    OrderKey key{};
    if (parts.size() > key.size()) wrong_value(label, "can have two parts at most");
    for (std::size_t at = 0; at < parts.size(); ++at) {
      nb::object part = parts[at];
      if (PyBool_Check(part.ptr())) part = nb::int_(part);
      if (nb::hasattr(part, "total_seconds")) part = call(part.attr("total_seconds"), {});
      key.at(at) = in_order(number_from(part, label));
    }
    return key;
  }

  [[nodiscard]] std::optional<FairSharing> sharing() const {
    if (!nb::hasattr(object_.get(), "sharing")) return std::nullopt;
    return from_python<std::optional<FairSharing>>(
        Hook{{"sharing"}, "sharing"}.value(object_.get()), {"sharing"});
  }

 private:
  UserObject object_;
  nb::handle key_ = interned("key");
};

}  // namespace

PolicyRecipe recipe_from(nb::handle given, Retained& retained) {
  return part_from(given, retained, {});
}

AnyPolicy policy_from(nb::handle given, Retained& retained) {
  return recipe_from(
      given, retained)([](std::string_view name) { return io::builtins::make_policy(name); });
}

AnyOrder order_from(nb::handle given, Retained& retained) {
  const NestingGuard guard;
  const Label label{"order"};
  if (nb::isinstance<nb::str>(given))
    return io::builtins::make_order(from_python<std::string>(given, label));
  if (is_record<Balanced>(given)) return from_python<Balanced>(given, label);
  if (is_record<Multifactor>(given)) return from_python<Multifactor>(given, label);
  if (!is_record<Fair>(given)) return PythonOrder{given, retained};
  auto fair = from_python<Fair>(given, label);
  fair.within_queue = order_from(given.attr("within_queue"), retained);
  return fair;
}

}  // namespace accelsched::python
