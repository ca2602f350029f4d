#pragma once

// Binds a function of the library as it is declared. A call converts its arguments, takes the lock,
// copies the result, and only then converts that. So the only Python code that runs under the lock
// is a policy's or an order's.

#include <functional>
#include <span>
#include <tuple>
#include <type_traits>

#include "convert/records.hpp"
#include "object.hpp"

namespace accelsched::python {

using namespace nb::literals;

/// A parameter that nanobind leaves to `from_python`, whose errors name the field and the cause.
template <class Value>
struct Argument {
  nb::handle given;

  [[nodiscard]] Value read(std::string_view name) const {
    return from_python<Value>(given, {name});
  }
};

/// A result that has been converted already.
template <class Value>
struct Result {
  nb::object object;
};

/// In place of the last parameter's name: that record may be given as its fields.
struct AsFields {};

/// The record that was given, or else one made of these fields.
nb::object record_from(PythonClass& record, const nb::args& given, const nb::kwargs& fields);

/// Tells `help` where the keywords are listed.
inline std::string doc_with_fields(const char* doc, const char* record) {
  return std::string(doc) + "\n\nThe other arguments are those of `" + record +
         "`, or one such record.";
}

namespace binding {

/// The type in which a parameter or a result is held outside the lock.
template <class Type>
struct OwnedForm {
  using Is = Type;
};
template <class Item>
struct OwnedForm<std::span<const Item>> {
  using Is = std::vector<Item>;
};
template <class Type>
using Owned = typename OwnedForm<std::remove_cvref_t<Type>>::Is;

template <class Returned, class Target, class... Parameters>
struct Signature {};

template <class Returned, class Class, class... Parameters>
Signature<Returned, Class&, Parameters...> signature_of(Returned (Class::*)(Parameters...));
template <class Returned, class Class, class... Parameters>
Signature<Returned, const Class&, Parameters...> signature_of(Returned (Class::*)(Parameters...)
                                                                  const);
template <class Returned, class... Parameters>
Signature<Returned, Parameters...> signature_of(Returned (*)(Parameters...));
template <class Lambda>
auto signature_of(Lambda lambda) -> decltype(signature_of(+lambda));

/// Stands for the object of a free function.
struct NoObject {};

template <class Returned, class Target, class Holder, class Function, class... Values>
Result<Owned<Returned>> run(Holder& holder, Function function, std::tuple<Values...> values) {
  const auto locked = [&](Values&... each) -> Owned<Returned> {
    if constexpr (std::same_as<Holder, NoObject>) {
      return function(std::move(each)...);
    } else {
      constexpr bool reads = std::is_const_v<std::remove_reference_t<Target>>;
      const Lock::Entry entry{*holder.lock, reads ? Access::read : Holder::writes};
      if constexpr (std::is_convertible_v<Holder&, Target>) {
        return std::invoke(function, holder, std::move(each)...);
      } else {
        return std::invoke(function, holder.get(), std::move(each)...);
      }
    }
  };
  if constexpr (std::is_void_v<Returned>) {
    std::apply(locked, values);
    return {nb::none()};
  } else {
    return {to_python(std::apply(locked, values))};
  }
}

inline void add_name(std::vector<const char*>& names, const nb::arg& extra) {
  names.push_back(extra.name_);
}
inline void add_name(std::vector<const char*>& /*names*/, nb::kw_only /*extra*/) {}

/// Gives `scope.def` a function whose first parameters are `Self`, which is an object or nothing.
template <class Holder, class Returned, class Target, class... Parameters>
struct Definition {
  template <std::size_t At>
  using Value = Owned<std::tuple_element_t<At, std::tuple<Parameters...>>>;

  static NoObject& object_in() {
    static NoObject none;
    return none;
  }
  static Holder& object_in(Holder& holder) { return holder; }

  template <class... Self, std::size_t... At>
  static auto plain(auto function, const std::vector<const char*>& names,
                    std::index_sequence<At...>) {
    return [function, names](Self... self, Argument<Value<At>>... arguments) {
      return run<Returned, Target>(object_in(self...), function,
                                   std::tuple<Value<At>...>{arguments.read(names[At])...});
    };
  }

  template <class... Self, std::size_t... At>
  static auto spread(auto function, const std::vector<const char*>& names,
                     std::index_sequence<At...>) {
    using Last = Value<sizeof...(At)>;
    return [function, names](Self... self, Argument<Value<At>>... arguments, const nb::args& given,
                             const nb::kwargs& fields) {
      std::tuple<Value<At>..., Last> values{
          arguments.read(names[At])...,
          from_python<Last>(record_from(class_of<Last>(), given, fields), {})};
      return run<Returned, Target>(object_in(self...), function, std::move(values));
    };
  }

  template <class... Self, class... Extras>
  static void add(auto& scope, const char* name, auto function, const char* doc,
                  const Extras&... extras) {
    std::vector<const char*> names;
    (add_name(names, extras), ...);
    scope.def(name, plain<Self...>(function, names, std::index_sequence_for<Parameters...>{}),
              extras..., doc);
  }

  /// make_stub.py knows such a function by its `*RECORD, **fields`.
  template <class... Self, class... Extras>
  static void add(auto& scope, const char* name, auto function, const char* doc, AsFields /*last*/,
                  const Extras&... extras) {
    constexpr std::size_t named = sizeof...(Parameters) - 1;
    const char* record = Record<Value<named>>::name.text;
    scope.def(name, spread<Self...>(function, {extras.name_...}, std::make_index_sequence<named>{}),
              extras..., nb::arg(record), "fields"_a, doc_with_fields(doc, record).c_str());
  }
};

template <class Holder, class Returned, class Target, class... Parameters>
Definition<Holder, Returned, Target, Parameters...> method_of(
    Signature<Returned, Target, Parameters...>);
template <class Returned, class... Parameters>
Definition<NoObject, Returned, void, Parameters...> function_of(Signature<Returned, Parameters...>);

}  // namespace binding

/// A class of the module. A method's function takes the `Holder` or the library's object in it; if
/// that is `const`, the method only reads. `extras` are nanobind's, with `AsFields` first if at
/// all.
template <class Holder, class... Bases>
class Class {
 public:
  Class(nb::module_& module, const char* name, const char* doc)
      : type(module, name, doc, collectable()) {}

  template <class Function, class... Extras>
  Class& method(const char* name, Function function, const char* doc, const Extras&... extras) {
    Method<Function>::template add<Holder&>(type, name, function, doc, extras...);
    return *this;
  }

  template <class Function>
  Class& property(const char* name, Function function, const char* doc) {
    type.def_prop_ro(
        name, Method<Function>::template plain<Holder&>(function, {}, std::index_sequence<>{}),
        doc);
    return *this;
  }

  nb::class_<Holder, Bases...> type;

 private:
  template <class Function>
  using Method =
      decltype(binding::method_of<Holder>(binding::signature_of(std::declval<Function>())));
};

template <class Function, class... Extras>
void function(nb::module_& module, const char* name, Function function, const char* doc,
              const Extras&... extras) {
  using Definition = decltype(binding::function_of(binding::signature_of(function)));
  Definition::template add<>(module, name, function, doc, extras...);
}

template <>
struct Convert<void> {
  static constexpr auto name = const_name("None");
};

}  // namespace accelsched::python

template <class Type>
struct nanobind::detail::type_caster<accelsched::python::Argument<Type>> {
  NB_TYPE_CASTER(accelsched::python::Argument<Type>, accelsched::python::accepted_name<Type>())

  bool from_python(handle given, std::uint8_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    value.given = given;
    return true;
  }
};

template <class Type>
struct nanobind::detail::type_caster<accelsched::python::Result<Type>> {
  NB_TYPE_CASTER(accelsched::python::Result<Type>, accelsched::python::Convert<Type>::name)

  static handle from_cpp(Value result, rv_policy /*policy*/, cleanup_list* /*cleanup*/) noexcept {
    return result.object.release();
  }
};
