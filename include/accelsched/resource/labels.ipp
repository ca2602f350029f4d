#pragma once

#include <algorithm>
#include <utility>

#include <accelsched/resource/labels.hpp>

namespace accelsched {

ACCELSCHED_INLINE bool LabelRule::holds_for(const Labels& labels) const {
  const auto found = labels.find(key);
  const bool matches =
      found != labels.end() &&
      (values.empty() || std::find(values.begin(), values.end(), found->second) != values.end());
  return matches != negated;
}

ACCELSCHED_INLINE LabelRule operator!(LabelRule rule) {
  rule.negated = !rule.negated;
  return rule;
}

ACCELSCHED_INLINE LabelRule label(std::string key) { return {.key = std::move(key)}; }

ACCELSCHED_INLINE LabelRule label(std::string key, std::string value) {
  return {.key = std::move(key), .values = {std::move(value)}};
}

ACCELSCHED_INLINE LabelRule label(std::string key, std::initializer_list<std::string> any_of) {
  return {.key = std::move(key), .values = any_of};
}

}  // namespace accelsched
