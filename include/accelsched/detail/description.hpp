#pragma once

// A description is the one list of an aggregate's fields. Snapshots and event logs are both written
// and read from it, and code that uses a list with a field missing does not compile.
//
// To describe a type, overload `description` in this namespace or in the type's own:
//
//     constexpr auto description(Of<Rule> /*type*/) {
//       return FieldList{Required<&Rule::key>{"key"},
//                        Field<&Rule::weight>{.name = "weight", .since = 2},
//                        Omitted<&Rule::cached_hash>{}};
//     }
//
// The order of the list is part of both formats: add fields, but never move one.

#include <cstdint>
#include <string_view>
#include <type_traits>

namespace accelsched::detail {

/// What the two formats do with a field. Snapshots hold every kind but `omitted`.
enum class FieldUse : std::uint8_t {
  optional,     ///< logged under its name, unless it has its default value
  required,     ///< always logged under its name, and a line without it is an error
  flattened,    ///< its own fields are logged beside those of its owner
  stored_only,  ///< not logged from this list
  omitted,      ///< in neither format, because it is derived or its owner handles it
};

/// One entry of a description. `Member` is a pointer to a data member.
template <auto Member, FieldUse Use = FieldUse::optional>
struct Field {
  static constexpr auto member = Member;
  static constexpr FieldUse use = Use;

  /// Its key in an event log.
  std::string_view name{};
  /// The first snapshot version that holds it. From an older snapshot it keeps its default value.
  unsigned since = 1;
};

template <auto Member>
using Required = Field<Member, FieldUse::required>;
template <auto Member>
using Flattened = Field<Member, FieldUse::flattened>;
template <auto Member>
using StoredOnly = Field<Member, FieldUse::stored_only>;
template <auto Member>
using Omitted = Field<Member, FieldUse::omitted>;

template <class... Entries>
struct FieldList : Entries... {};
template <class... Entries>
FieldList(Entries...) -> FieldList<Entries...>;

/// The short form, for a type that is never logged and whose every field is in every snapshot that
/// holds the type: `return StoredFields<&Run::started, &Run::members>{};`.
template <auto... Members>
using StoredFields = FieldList<StoredOnly<Members>...>;

/// Selects the overload of `description` for a type.
template <class Type>
struct Of {};

template <class Type>
concept Described = requires {
  description(Of<Type>{});
};

/// Whether two pointers, of any types, point to the same member.
template <auto First, auto Second>
inline constexpr bool is_same_member = std::is_same_v<Field<First>, Field<Second>>;

template <auto Member, class... Entries>
inline constexpr int times_listed = (0 + ... + (is_same_member<Member, Entries::member> ? 1 : 0));

/// Stands for one initialiser of any type, to count an aggregate's fields. It is never evaluated.
struct AnyInitializer {
  template <class Value>
  operator Value() const;
};

template <class Entry>
using InitializerFor = AnyInitializer;

/// Whether the aggregate takes one initialiser for each entry, and has no field left for another.
template <class Record, class... Entries>
concept HasOneFieldPer = std::is_aggregate_v<Record> && requires {
  Record{InitializerFor<Entries>{}...};
} && !requires {
  Record{InitializerFor<Entries>{}..., AnyInitializer{}};
}
&&!requires { Record{InitializerFor<Entries>{}..., {}}; };

/// Whether the list names each field of `Record` exactly once.
template <class Record, class... Entries>
constexpr bool lists_every_field(const FieldList<Entries...>& /*list*/) {
  return HasOneFieldPer<Record, Entries...> &&
         ((times_listed<Entries::member, Entries...> == 1) && ...);
}

template <class Record, class Visit, class... Entries>
void visit_fields(const FieldList<Entries...>& list, Record& record, Visit& visit) {
  (visit(static_cast<const Entries&>(list), record.*Entries::member), ...);
}

/// Calls `visit(entry, value)` for each field, in the order of the description.
template <class Record, class Visit>
void for_each_field(Record& record, Visit visit) {
  static constexpr auto list = description(Of<std::remove_const_t<Record>>{});
  static_assert(lists_every_field<std::remove_const_t<Record>>(list),
                "this type's description must list each of its fields once");
  visit_fields(list, record, visit);
}

}  // namespace accelsched::detail
