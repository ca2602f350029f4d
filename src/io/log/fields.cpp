#include "fields.hpp"

namespace accelsched::io::log {

Fields::Fields(const Names& names, const Json& object) : names_(names), given_(&object) {
  expect_kind(object, Json::Kind::object);
}

void Fields::expect_no_others() const {
  for (const Json& part : given_->parts) {
    if (std::find(asked_.begin(), asked_.end(), part.key) == asked_.end())
      throw InvalidInput("there is no field " + cited(part.key) + "; there are " + listed(asked_));
  }
}

void Fields::adopt(Fields own, const Json& blank) {
  for (std::size_t at = 0; at < own.is_kept_.size(); ++at) {
    Json& part = own.written_.parts[at];
    const Json* usual = blank.find(part.key);
    if (!own.is_kept_[at] && usual != nullptr && *usual == part) continue;
    written_.parts.push_back(std::move(part));
    is_kept_.push_back(true);
  }
}

}  // namespace accelsched::io::log
