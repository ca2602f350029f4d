#pragma once

#include <accelsched/cluster/outcome.hpp>

#include "interpreter.hpp"

namespace accelsched::python {

/// Becomes `accelsched.Refused`. A change that is refused raises, since Python lets a result be
/// ignored without a word.
class Refused : public Error {
 public:
  explicit Refused(Refusal cause) : Error(to_string(cause)), refusal(std::move(cause)) {}
  Refusal refusal;
};

template <class Value>
Value granted(Outcome<Value> outcome) {
  if (!outcome) throw Refused{outcome.refusal()};
  return *std::move(outcome);
}

inline void expect_granted(const std::optional<Refusal>& refusal) {
  if (refusal) throw Refused{*refusal};
}

void bind_policy_arguments(nb::module_& module);
void bind_cluster(nb::module_& module);
void bind_placers(nb::module_& module);
void bind_ranks(nb::module_& module);
void bind_scheduler(nb::module_& module);
void bind_stage_scheduler(nb::module_& module);
void bind_probe(nb::module_& module);
void bind_measuring(nb::module_& module);
void bind_records(nb::module_& module);

}  // namespace accelsched::python
