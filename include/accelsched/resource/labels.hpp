#pragma once

#include <initializer_list>
#include <map>
#include <string>
#include <vector>

#include <accelsched/detail/config.hpp>
#include <accelsched/detail/hash.hpp>

namespace accelsched {

/// A node's labels, by key: `{{"zone", "a"}, {"rack", "r7"}}`.
using Labels = std::map<std::string, std::string, std::less<>>;

/// A condition on one of a node's labels.
struct LabelRule {
  /// The label's key.
  std::string key{};
  /// The values that match. If empty, the label need only be present.
  std::vector<std::string> values{};
  /// If set, the rule holds exactly where it otherwise would not.
  bool negated = false;

  /// Whether a node with these labels meets the rule.
  [[nodiscard]] bool holds_for(const Labels& labels) const;

  /// Equal if every field is.
  friend bool operator==(const LabelRule&, const LabelRule&) = default;
};

/// The opposite rule: `!label("spot")`.
LabelRule operator!(LabelRule rule);

/// Rules that must all hold.
using LabelSelector = std::vector<LabelRule>;

/// Matches nodes that have the label, whatever its value.
LabelRule label(std::string key);
/// Matches nodes whose label has this value.
LabelRule label(std::string key, std::string value);
/// Matches nodes whose label has one of these values.
LabelRule label(std::string key, std::initializer_list<std::string> any_of);

namespace detail {

/// The first rule that `labels` break, or null.
inline const LabelRule* broken_rule(const LabelSelector& selector, const Labels& labels) {
  for (const LabelRule& rule : selector) {
    if (!rule.holds_for(labels)) return &rule;
  }
  return nullptr;
}

inline void hash_into(Hasher& hasher, const LabelSelector& selector) {
  for (const LabelRule& rule : selector) {
    hasher.add(rule.key);
    for (const std::string& value : rule.values) hasher.add(value);
  }
}

}  // namespace detail
}  // namespace accelsched

#ifndef ACCELSCHED_COMPILED
#include <accelsched/resource/labels.ipp>
#endif
