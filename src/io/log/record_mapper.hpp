#pragma once

// Maps records to JSON objects and back, with one function for both directions.
//
// A record with a description needs no code here. One whose lines have a shorthand, or another
// shape than its fields, overloads `map_fields`. A value that is no record has a `read_scalar` and
// a `scalar`, or specialises `JsonForm`.

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <accelsched/detail/description.hpp>

#include "names.hpp"
#include "scalars.hpp"

namespace accelsched::io::log {

template <class Value>
struct JsonForm;

/// Reads the fields of one JSON object into variables, or writes one from them.
class RecordMapper {
 public:
  /// A mapper that writes.
  explicit RecordMapper(const Names& names) : names_(names) {}
  /// A mapper that reads `object`.
  RecordMapper(const Names& names, const Json& object);

  [[nodiscard]] bool reads() const { return input_ != nullptr; }
  [[nodiscard]] const Names& names() const { return names_; }
  /// Whether the object being read has this field.
  [[nodiscard]] bool has(std::string_view key) const { return find(key) != nullptr; }

  /// Maps a field that a line may leave out. It is not written if it has its default value.
  template <class Value>
  void optional(std::string_view key, Value& value) {
    if (!reads()) return output_.push_back({key, JsonForm<Value>::write(value, names_)});
    known_keys_.push_back(key);
    if (const Json* json = find(key))
      in_field(key, [&] { JsonForm<Value>::read(*json, value, names_); });
  }

  /// Maps a field that a line may leave out, but that is always written.
  template <class Value>
  void always(std::string_view key, Value& value) {
    optional(key, value);
    if (!reads()) output_.back().is_always_written = true;
  }

  /// Maps a field that every line must have.
  template <class Value>
  void required(std::string_view key, Value& value) {
    if (reads()) expect_field(key);
    always(key, value);
  }

  /// Maps the fields of `record` as fields of this object. Their defaults are those of `Record{}`.
  template <class Record>
  void flatten(Record& record) {
    if (reads()) return map_fields(*this, record);
    static const Output defaults = [] {
      Record fresh{};
      return output_of(fresh, Names{});
    }();
    append_without_defaults(output_of(record, names_), defaults);
  }

  /// Maps the fields of a described record, apart from those that the caller maps by hand.
  template <auto... ByHand, class Record>
  void all_except(Record& record) {
    using Skipped = MemberSet<ByHand...>;
    detail::for_each_field(record, [this]<class Entry>(const Entry& entry, auto& value) {
      if constexpr (!Skipped::template has<Entry>) this->map_entry(entry, value);
    });
  }

  /// The fields that have been written.
  JsonMembers take();
  /// Throws if the object that was read has a field that nothing has mapped.
  void expect_no_unknown_fields() const;

 private:
  struct WrittenField {
    std::string_view key;
    Json value;
    bool is_always_written = false;
  };
  using Output = std::vector<WrittenField>;

  template <auto... Members>
  struct MemberSet {
    template <class Entry>
    static constexpr bool has = (detail::is_same_member<Entry::member, Members> || ...);
  };

  template <class Entry, class Value>
  void map_entry(const Entry& entry, Value& value) {
    using detail::FieldUse;
    if constexpr (Entry::use == FieldUse::optional) optional(entry.name, value);
    if constexpr (Entry::use == FieldUse::required) required(entry.name, value);
    if constexpr (Entry::use == FieldUse::flattened) flatten(value);
  }

  template <class Record>
  static Output output_of(Record& record, const Names& names) {
    RecordMapper mapper{names};
    map_fields(mapper, record);
    return std::move(mapper.output_);
  }

  [[nodiscard]] const Json* find(std::string_view key) const;
  void expect_field(std::string_view key) const;
  void append_without_defaults(Output fields, const Output& defaults);

  const Names& names_;
  const Json* input_ = nullptr;
  std::vector<std::string_view> known_keys_;
  Output output_;
};

template <detail::Described Record>
void map_fields(RecordMapper& mapper, Record& record) {
  mapper.all_except<>(record);
}

/// The JSON of a value: by default a scalar, or else an object with the fields of a record.
template <class Value>
struct JsonForm {
  static constexpr bool is_scalar = requires(const Json& json, Value& value) {
    read_scalar(json, value);
  };

  static void read(const Json& json, Value& value, const Names& names) {
    if constexpr (is_scalar) {
      read_scalar(json, value);
    } else {
      RecordMapper mapper{names, json};
      mapper.flatten(value);
      mapper.expect_no_unknown_fields();
    }
  }

  static Json write(Value& value, const Names& names) {
    if constexpr (is_scalar) {
      return scalar(value);
    } else {
      RecordMapper mapper{names};
      mapper.flatten(value);
      return object_of(mapper.take());
    }
  }
};

template <class Value>
struct JsonForm<std::optional<Value>> {
  static void read(const Json& json, std::optional<Value>& value, const Names& names) {
    if (json.is_null()) return value.reset();
    value = Value{};
    JsonForm<Value>::read(json, *value, names);
  }
  static Json write(std::optional<Value>& value, const Names& names) {
    return value ? JsonForm<Value>::write(*value, names) : Json(nullptr);
  }
};

/// A list. A text alone is read as a list of one.
template <class Value>
struct ListForm {
  static void read(const Json& json, std::vector<Value>& list, const Names& names) {
    list.clear();
    if (json.is_string()) return JsonForm<Value>::read(json, list.emplace_back(), names);
    expect_type(json, json.is_array(), "a list");
    for (const Json& element : json) JsonForm<Value>::read(element, list.emplace_back(), names);
  }
  static Json write(std::vector<Value>& list, const Names& names) {
    Json::array_t elements;
    for (Value& value : list) elements.push_back(JsonForm<Value>::write(value, names));
    return elements;
  }
};

template <class Value>
struct JsonForm<std::vector<Value>> : ListForm<Value> {};

}  // namespace accelsched::io::log
