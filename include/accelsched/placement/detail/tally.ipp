#pragma once

#include <algorithm>
#include <tuple>

#include <accelsched/placement/detail/tally.hpp>

namespace accelsched::detail {

ACCELSCHED_INLINE std::string requirement_text(Rule rule, const DeviceRequest& request) {
  if (rule == Rule::device_memory) return to_string(std::max(request.memory, request.min_memory));
  if (rule == Rule::device_capability) return to_string(request.min_capability);
  std::string models;
  for (const std::string& model : request.models) models += (models.empty() ? "" : "|") + model;
  return models;
}

ACCELSCHED_INLINE Tally::Receipt Tally::add(const Miss& miss, std::size_t nodes) {
  const Receipt receipt{miss.available.units(), cause_of(miss), static_cast<std::uint32_t>(nodes)};
  Cause& cause = causes_[receipt.cause];
  if (receipt.available != 0) {
    auto level = level_of(cause, receipt.available);
    if (level == cause.levels.end() || level->available != receipt.available) {
      level = cause.levels.insert(level, {receipt.available, 0});
    }
    level->nodes += receipt.nodes;
  }
  cause.shortfall.nodes += nodes;
  return receipt;
}

ACCELSCHED_INLINE void Tally::take_back(const Receipt& receipt) {
  if (receipt.nodes == 0) return;
  Cause& cause = causes_[receipt.cause];
  cause.shortfall.nodes -= receipt.nodes;
  if (receipt.available == 0) return;
  const auto level = level_of(cause, receipt.available);
  if ((level->nodes -= receipt.nodes) == 0) cause.levels.erase(level);
}

ACCELSCHED_INLINE void Tally::clear() { causes_.clear(); }

ACCELSCHED_INLINE void Tally::report(Refusal& refusal, const Shape& shape, std::size_t wish) const {
  const auto first = static_cast<std::ptrdiff_t>(refusal.shortfalls.size());
  for (const Cause& cause : causes_) {
    if (cause.shortfall.nodes == 0) continue;
    Shortfall& shortfall = refusal.shortfalls.emplace_back(cause.shortfall);
    shortfall.wish = wish;
    if (!cause.levels.empty()) {
      shortfall.best = Amount::from_units(cause.levels.back().available, shortfall.needed.unit());
    }
    if (shortfall.rule >= Rule::device_model && shortfall.rule <= Rule::device_capability) {
      shortfall.detail = requirement_text(shortfall.rule, *shape.devices.find(shortfall.resource));
    }
  }
  const auto key = [](const Shortfall& of) {
    return std::tuple<int, std::string_view, std::string_view, std::int64_t>{
        -static_cast<int>(of.rule), of.resource, of.detail, of.needed.units()};
  };
  std::sort(refusal.shortfalls.begin() + first, refusal.shortfalls.end(),
            [&](const Shortfall& a, const Shortfall& b) { return key(a) < key(b); });
}

ACCELSCHED_INLINE std::vector<Tally::Level>::iterator Tally::level_of(Cause& cause,
                                                                      std::int64_t available) {
  return std::partition_point(cause.levels.begin(), cause.levels.end(),
                              [&](const Level& level) { return level.available < available; });
}

ACCELSCHED_INLINE std::uint32_t Tally::cause_of(const Miss& miss) {
  const auto found = std::find_if(causes_.begin(), causes_.end(), [&](const Cause& cause) {
    const Shortfall& known = cause.shortfall;
    return known.rule == miss.rule && known.needed == miss.needed &&
           same_name(known.resource, miss.resource) && same_name(known.detail, miss.detail);
  });
  if (found != causes_.end()) return static_cast<std::uint32_t>(found - causes_.begin());
  // A filter can report ever new amounts, so the entry of a cause with no nodes is reused.
  std::uint32_t position = 0;
  while (position < causes_.size() && causes_[position].shortfall.nodes != 0) ++position;
  if (position == causes_.size()) causes_.emplace_back();
  causes_[position].shortfall = {.rule = miss.rule,
                                 .resource = std::string(miss.resource),
                                 .detail = std::string(miss.detail),
                                 .needed = miss.needed,
                                 .best = Amount::from_units(0, miss.needed.unit()),
                                 .nodes = 0};
  return position;
}

}  // namespace accelsched::detail
