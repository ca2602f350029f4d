#pragma once

// A record is a struct of the library that a frozen dataclass mirrors, field by field. An
// enumeration is mirrored by the names of its enumerators.

#include <cstdint>
#include <type_traits>

#include <boost/preprocessor/seq/for_each.hpp>
#include <boost/preprocessor/stringize.hpp>
#include <boost/preprocessor/variadic/to_seq.hpp>

#include <accelsched/detail/description.hpp>

#include "convert.hpp"

namespace accelsched::python {

/// A class of the package. It is looked up at its first use, since the package imports this module.
class PythonClass {
 public:
  constexpr explicit PythonClass(const char* name) : name_(name) {}

  PyTypeObject* type();
  nb::handle handle() { return reinterpret_cast<PyObject*>(type()); }
  /// An instance whose `__init__` has not run. No Python code runs, so Ctrl-C cannot lose a result.
  nb::object blank();
  bool has_instance(nb::handle given) { return PyObject_TypeCheck(given.ptr(), type()) != 0; }
  void expect_instance(nb::handle given, Label label);

 private:
  const char* name_;
  PyTypeObject* type_ = nullptr;
};

/// Sets a field of a record, frozen though it is.
void set_field(nb::handle record, nb::handle name, nb::handle value);

template <class Type>
struct Record;

/// Lists a record's fields. A list that lacks one does not compile.
#define ACCELSCHED_RECORD(Type, python_name, ...)                                              \
  template <>                                                                                  \
  struct Record<Type> {                                                                        \
    static constexpr auto name = const_name(python_name);                                      \
    static constexpr auto fields = detail::FieldList{                                          \
        BOOST_PP_SEQ_FOR_EACH(ACCELSCHED_FIELD, Type, BOOST_PP_VARIADIC_TO_SEQ(__VA_ARGS__))}; \
    static_assert(detail::lists_every_field<Type>(fields));                                    \
  }
#define ACCELSCHED_FIELD(step, Type, field) detail::Field<&Type::field>{BOOST_PP_STRINGIZE(field)},

template <class Type>
concept IsRecord = requires {
  Record<Type>::fields;
};

/// Whether a record's fields of this type are passed over. Python lacks them, or they hold code,
/// which the record's reader takes by itself.
template <class Type>
inline constexpr bool is_passed_over = false;

template <IsRecord Type>
PythonClass& class_of() {
  static PythonClass found{Record<Type>::name.text};
  return found;
}

template <IsRecord Type>
bool is_record(nb::handle given) {
  return class_of<Type>().has_instance(given);
}

template <IsRecord Type>
struct Convert<Type> {
  static constexpr auto name = Record<Type>::name;

  static Type read(nb::handle given, Label label) {
    class_of<Type>().expect_instance(given, label);
    Type value{};
    for_each_field(value, [&]<class Field>(nb::handle key, std::string_view word, Field& field) {
      field = from_python<Field>(nb::getattr(given, key), {word, name.text});
    });
    return value;
  }

  static nb::object write(const Type& value) {
    nb::object record = class_of<Type>().blank();
    for_each_field(value, [&](nb::handle key, std::string_view /*word*/, const auto& field) {
      set_field(record, key, to_python(field));
    });
    return record;
  }

 private:
  template <class Value, class Visit>
  static void for_each_field(Value& value, Visit visit) {
    const auto each = [&]<class Field>(const auto& entry, Field& field) {
      if constexpr (!is_passed_over<std::remove_const_t<Field>>) {
        static const nb::handle key = interned(entry.name.data());
        visit(key, entry.name, field);
      }
    };
    detail::visit_fields(Record<Type>::fields, value, each);
  }
};

/// One of several records.
template <IsRecord First, IsRecord... Others>
struct Convert<std::variant<First, Others...>> {
  using Either = std::variant<First, Others...>;
  static constexpr auto name =
      (Record<First>::name + ... + (const_name(" | ") + Record<Others>::name));

  static Either read(nb::handle given, Label label) {
    if (is_record<First>(given)) return from_python<First>(given, label);
    std::optional<Either> value;
    ((is_record<Others>(given) ? void(value = from_python<Others>(given, label)) : void()), ...);
    if (!value) wrong_type(label, name.text, given);
    return std::move(*value);
  }
};

template <class Enum>
struct Words;

/// Names the `Literal` type of an enumeration that has a `word_for`.
#define ACCELSCHED_WORDS(Enum, python_name)               \
  template <>                                             \
  struct Words<Enum> {                                    \
    static constexpr auto name = const_name(python_name); \
  }

/// Gives an enumeration a `word_for`. The compiler warns of an enumerator that is left out.
#define ACCELSCHED_WORD_FOR(Enum, ...)                                                    \
  constexpr std::string_view word_for(Enum value) {                                       \
    switch (value) {                                                                      \
      BOOST_PP_SEQ_FOR_EACH(ACCELSCHED_CASE, Enum, BOOST_PP_VARIADIC_TO_SEQ(__VA_ARGS__)) \
    }                                                                                     \
    return {};                                                                            \
  }
#define ACCELSCHED_CASE(step, Enum, word) \
  case Enum::word: return BOOST_PP_STRINGIZE(word);

}  // namespace accelsched::python
