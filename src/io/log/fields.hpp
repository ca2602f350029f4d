#pragma once

// One description of a record, `describe(Fields&, Record&)`, serves to read it and to write it.
// What is not a record has a `read` and a `write` of its own.

#include <algorithm>
#include <concepts>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "scalars.hpp"

namespace accelsched::io::log {

class Names;

class Fields {
 public:
  /// To write.
  explicit Fields(const Names& names) : names_(names) {}
  /// To read.
  Fields(const Names& names, const Json& object);

  [[nodiscard]] bool reads() const { return given_ != nullptr; }
  [[nodiscard]] const Names& names() const { return names_; }
  [[nodiscard]] bool has(std::string_view key) const {
    return reads() && given_->find(key) != nullptr;
  }

  /// A field that is left out where it has the value that it has in a new record.
  template <class Value>
  void operator()(std::string_view key, Value& value);

  /// A field that is always written, and may be left out by hand.
  template <class Value>
  void always(std::string_view key, Value& value) {
    (*this)(key, value);
    if (!reads()) is_kept_.back() = true;
  }

  template <class Value>
  void required(std::string_view key, Value& value) {
    if (reads() && !has(key)) throw InvalidInput("the field '" + std::string(key) + "' is missing");
    always(key, value);
  }

  /// The fields of another record, at this level.
  template <class Record>
  void include(Record& record) {
    if (reads()) return describe(*this, record);
    static const Json blank = [this] {
      Record fresh{};
      Fields all{names_};
      describe(all, fresh);
      return all.take();
    }();
    Fields own{names_};
    describe(own, record);
    adopt(std::move(own), blank);
  }

  Json take() { return std::move(written_); }
  /// Throws if the object has a field that nobody has asked for.
  void expect_no_others() const;

 private:
  void adopt(Fields own, const Json& blank);

  const Names& names_;
  const Json* given_ = nullptr;
  std::vector<std::string_view> asked_;
  Json written_{Json::Kind::object};
  std::vector<bool> is_kept_;
};

/// How a value is written. By default, as a scalar, or else as a record.
template <class Value>
struct Form {
  static constexpr bool is_scalar = requires(const Json& json, Value& value) {
    read_scalar(json, value);
  };

  static void read(const Json& json, Value& value, const Names& names) {
    if constexpr (is_scalar) {
      read_scalar(json, value);
    } else {
      Fields fields{names, json};
      fields.include(value);
      fields.expect_no_others();
    }
  }

  static Json write(Value& value, const Names& names) {
    if constexpr (is_scalar) {
      return scalar(value);
    } else {
      Fields fields{names};
      fields.include(value);
      return fields.take();
    }
  }
};

template <class Value>
void Fields::operator()(std::string_view key, Value& value) {
  if (!reads()) {
    written_.add(key, Form<Value>::write(value, names_));
    return is_kept_.push_back(false);
  }
  asked_.push_back(key);
  if (const Json* json = given_->find(key))
    within(key, [&] { Form<Value>::read(*json, value, names_); });
}

template <class Value>
struct Form<std::optional<Value>> {
  static void read(const Json& json, std::optional<Value>& value, const Names& names) {
    if (json.kind == Json::Kind::null) return value.reset();
    value = Value{};
    Form<Value>::read(json, *value, names);
  }
  static Json write(std::optional<Value>& value, const Names& names) {
    return value ? Form<Value>::write(*value, names) : Json{};
  }
};

template <class Value>
struct Form<std::vector<Value>> {
  static void read(const Json& json, std::vector<Value>& list, const Names& names) {
    list.clear();
    if (json.kind == Json::Kind::text)  // a list of one, by hand
      return Form<Value>::read(json, list.emplace_back(), names);
    expect_kind(json, Json::Kind::list);
    for (const Json& part : json.parts) Form<Value>::read(part, list.emplace_back(), names);
  }
  static Json write(std::vector<Value>& list, const Names& names) {
    Json json{Json::Kind::list};
    for (Value& value : list) json.parts.push_back(Form<Value>::write(value, names));
    return json;
  }
};

/// The form of an enumeration, given the words for its values in order.
template <class Enum, const auto& Words>
struct Choice {
  static void read(const Json& json, Enum& value, const Names& /*names*/) {
    value = static_cast<Enum>(position_among(json, Words));
  }
  static Json write(Enum value, const Names& /*names*/) {
    const auto at = static_cast<std::size_t>(value);
    return {Json::Kind::text, std::string(at < Words.size() ? Words[at] : "unknown")};
  }
};

}  // namespace accelsched::io::log
