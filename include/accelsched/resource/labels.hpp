#pragma once

#include <algorithm>
#include <initializer_list>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace accelsched {

using Labels = std::map<std::string, std::string, std::less<>>;

/// A condition on one of a node's labels.
struct LabelRule {
  std::string key{};
  /// Any one of these will do. If empty, the label need only be there.
  std::vector<std::string> values{};
  bool negated = false;

  [[nodiscard]] bool holds_for(const Labels& labels) const {
    const auto found = labels.find(key);
    const bool matches =
        found != labels.end() &&
        (values.empty() || std::find(values.begin(), values.end(), found->second) != values.end());
    return matches != negated;
  }

  friend LabelRule operator!(LabelRule rule) {
    rule.negated = !rule.negated;
    return rule;
  }
  friend bool operator==(const LabelRule&, const LabelRule&) = default;
};

/// Rules that must all hold.
using LabelSelector = std::vector<LabelRule>;

inline LabelRule label(std::string key) { return {.key = std::move(key)}; }
inline LabelRule label(std::string key, std::string value) {
  return {.key = std::move(key), .values = {std::move(value)}};
}
inline LabelRule label(std::string key, std::initializer_list<std::string> any_of) {
  return {.key = std::move(key), .values = any_of};
}

namespace detail {

/// The first rule that `labels` break, or null.
inline const LabelRule* broken_rule(const LabelSelector& selector, const Labels& labels) {
  for (const LabelRule& rule : selector) {
    if (!rule.holds_for(labels)) return &rule;
  }
  return nullptr;
}

}  // namespace detail
}  // namespace accelsched
