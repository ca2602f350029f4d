#pragma once

#include <utility>

#include <accelsched/placement/policies/detail/fragmentation.hpp>
#include <accelsched/placement/policies/fgd.hpp>

namespace accelsched {

ACCELSCHED_INLINE Fgd::Fgd(std::span<const Request> workload, FgdOptions options)
    : seed_(options.seed) {
  if (options.coverage_percent < 1 || options.coverage_percent > 100) {
    throw InvalidInput("coverage_percent must be from 1 to 100");
  }
  measure_ = std::make_unique<detail::Fragmentation>(
      workload, std::move(options.kind), static_cast<std::size_t>(options.coverage_percent));
}

ACCELSCHED_INLINE Fgd::Fgd(const Fgd& other)
    : seed_(other.seed_), measure_(std::make_unique<detail::Fragmentation>(*other.measure_)) {}

ACCELSCHED_INLINE Fgd& Fgd::operator=(const Fgd& other) {
  if (this != &other) *this = Fgd{other};
  return *this;
}

ACCELSCHED_INLINE Fgd::Fgd(Fgd&& other) noexcept = default;
ACCELSCHED_INLINE Fgd& Fgd::operator=(Fgd&& other) noexcept = default;
ACCELSCHED_INLINE Fgd::~Fgd() = default;

ACCELSCHED_INLINE Score Fgd::score(const Candidate& candidate) {
  return measure_->score(candidate);
}

ACCELSCHED_INLINE double Fgd::fragmentation(const Hardware& hardware, const NodeState& state) {
  return measure_->in_devices(hardware, state);
}

}  // namespace accelsched
