#pragma once

// Values cross between Python and C++ by copy, so nothing that Python keeps points into the
// library.

#include <concepts>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "../interpreter.hpp"

namespace accelsched::python {

using nb::detail::const_name;

/// What an error message calls a value: an argument's name, or a record's and its field's.
struct Label {
  std::string_view name;
  std::string_view record{};

  [[nodiscard]] std::string text() const;
};

/// Throws `TypeError`: "JobTerms.limit must be a timedelta, not int".
[[noreturn]] void wrong_type(Label label, std::string_view expected, nb::handle given);
/// Throws `InvalidInput`: "JobTerms.limit: CAUSE".
[[noreturn]] void wrong_value(Label label, const std::string& cause);

/// A specialisation has `read(nb::handle, Label)`, `write(value)`, and the `name` of the Python
/// type for signatures. If it reads more types than it writes, `accepted` names those.
template <class Value>
struct Convert;

template <class Value>
Value from_python(nb::handle given, Label label) {
  return Convert<Value>::read(given, label);
}

template <class Value>
nb::object to_python(const Value& value) {
  return Convert<Value>::write(value);
}

template <class Value>
constexpr auto accepted_name() {
  if constexpr (requires { Convert<Value>::accepted; }) {
    return Convert<Value>::accepted;
  } else {
    return Convert<Value>::name;
  }
}

/// Declares the conversions of a type, which a source file defines.
#define ACCELSCHED_CONVERT(Type, python_name)             \
  template <>                                             \
  struct Convert<Type> {                                  \
    static constexpr auto name = const_name(python_name); \
    static Type read(nb::handle given, Label label);      \
    static nb::object write(const Type& value);           \
  }

ACCELSCHED_CONVERT(bool, "bool");
ACCELSCHED_CONVERT(double, "float");
ACCELSCHED_CONVERT(std::string, "str");

/// Passes as it is, for code that reads it by itself.
template <>
struct Convert<nb::object> {
  static constexpr auto name = const_name("Any");
  static nb::object read(nb::handle given, Label /*label*/) { return nb::borrow(given); }
  static nb::object write(const nb::object& value) { return value; }
};

template <>
struct Convert<std::string_view> {
  static constexpr auto name = const_name("str");
  static nb::object write(std::string_view value);
};

/// The value as an `int`, which must be within the bounds. NumPy's integers will do.
nb::object whole_number(nb::handle given, Label label, long long least, unsigned long long most);

template <std::integral Whole>
struct Convert<Whole> {
  static constexpr auto name = const_name("int");
  static Whole read(nb::handle given, Label label) {
    using Limits = std::numeric_limits<Whole>;
    return nb::cast<Whole>(whole_number(given, label, Limits::min(), Limits::max()));
  }
  static nb::object write(Whole value) { return nb::int_(value); }
};

template <class Value>
struct Convert<std::optional<Value>> {
  static constexpr auto name = Convert<Value>::name + const_name(" | None");
  static constexpr auto accepted = accepted_name<Value>();  // nanobind adds the None
  static std::optional<Value> read(nb::handle given, Label label) {
    if (given.is_none()) return std::nullopt;
    return from_python<Value>(given, label);
  }
  static nb::object write(const std::optional<Value>& value) {
    return value ? to_python(*value) : nb::none();
  }
};

/// The items of any iterable but a string or a mapping, which are seldom meant as one.
nb::tuple items_of(nb::handle given, Label label);

/// Any iterable comes in, and a tuple goes out.
template <class List, class Item = typename List::value_type>
struct ConvertList {
  static constexpr auto name = const_name("tuple[") + Convert<Item>::name + const_name(", ...]");
  static constexpr auto accepted =
      const_name("Iterable[") + accepted_name<Item>() + const_name("]");

  static List read(nb::handle given, Label label) {
    const NestingGuard guard;
    List list;
    for (const nb::handle item : items_of(given, label)) {
      if constexpr (requires(Item one) { list.push_back(one); }) {
        list.push_back(from_python<Item>(item, label));
      } else if constexpr (requires(Item one) { list.add(one); }) {
        list.add(from_python<Item>(item, label));
      } else {
        list.insert(from_python<Item>(item, label));
      }
    }
    return list;
  }

  static nb::object write(const List& list) {
    nb::list items;
    for (const auto& item : list) items.append(to_python<Item>(item));
    return nb::tuple(items);
  }
};

template <class Item>
struct Convert<std::vector<Item>> : ConvertList<std::vector<Item>> {};

/// The items of an iterable that must have two.
nb::tuple pair_of(nb::handle given, Label label);

template <class First, class Second>
struct Convert<std::pair<First, Second>> {
  static constexpr auto name = const_name("tuple[") + Convert<First>::name + const_name(", ") +
                               Convert<Second>::name + const_name("]");
  static std::pair<First, Second> read(nb::handle given, Label label) {
    const nb::tuple both = pair_of(given, label);
    return {from_python<First>(both[0], label), from_python<Second>(both[1], label)};
  }
  static nb::object write(const std::pair<First, Second>& value) {
    return nb::make_tuple(to_python(value.first), to_python(value.second));
  }
};

/// A mapping's keys and values, as a list of pairs.
nb::list entries_of(nb::handle given, Label label);
/// An empty `FrozenDict`, which only `PyDict_SetItem` can fill.
nb::object new_mapping();
void set_entry(nb::handle mapping, nb::handle key, nb::handle value);

template <class Key, class Value, class Compare>
struct Convert<std::map<Key, Value, Compare>> {
  using Map = std::map<Key, Value, Compare>;
  static constexpr auto name = const_name("Mapping[") + Convert<Key>::name + const_name(", ") +
                               Convert<Value>::name + const_name("]");
  static Map read(nb::handle given, Label label) {
    Map map;
    for (const nb::handle entry : entries_of(given, label))
      map.insert(from_python<std::pair<Key, Value>>(entry, label));
    return map;
  }
  static nb::object write(const Map& map) {
    nb::object mapping = new_mapping();
    for (const auto& [key, value] : map) set_entry(mapping, to_python(key), to_python(value));
    return mapping;
  }
};

}  // namespace accelsched::python
