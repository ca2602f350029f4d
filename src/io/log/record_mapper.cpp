#include "record_mapper.hpp"

#include <algorithm>

namespace accelsched::io::log {

RecordMapper::RecordMapper(const Names& names, const Json& object)
    : names_(names), input_(&object) {
  expect_type(object, object.is_object(), "an object");
}

JsonMembers RecordMapper::take() {
  JsonMembers members;
  members.reserve(output_.size());
  for (WrittenField& field : output_) members.emplace_back(field.key, std::move(field.value));
  return members;
}

void RecordMapper::expect_no_unknown_fields() const {
  for (const auto& [key, value] : input_->get_ref<const Json::object_t&>()) {
    if (std::find(known_keys_.begin(), known_keys_.end(), key) == known_keys_.end())
      throw InvalidInput("there is no field " + cited(key) + "; there are " + joined(known_keys_));
  }
}

const Json* RecordMapper::find(std::string_view key) const {
  if (!reads()) return nullptr;
  const auto found = input_->find(key);
  return found != input_->end() ? &*found : nullptr;
}

void RecordMapper::expect_field(std::string_view key) const {
  if (!has(key)) throw InvalidInput("the field '" + std::string(key) + "' is missing");
}

void RecordMapper::append_without_defaults(Output fields, const Output& defaults) {
  for (WrittenField& field : fields) {
    const auto is_same = [&](const WrittenField& usual) {
      return usual.key == field.key && usual.value == field.value;
    };
    if (!field.is_always_written && std::any_of(defaults.begin(), defaults.end(), is_same))
      continue;
    // An enclosing record has defaults of its own, which must not drop the field again.
    field.is_always_written = true;
    output_.push_back(std::move(field));
  }
}

}  // namespace accelsched::io::log
