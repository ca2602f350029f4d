#pragma once

// The enumerations. Each has a `Literal` of the same words in the package.

#include <accelsched/placement/environment.hpp>
#include <accelsched/probe/live.hpp>
#include <accelsched/scheduling/unknown_name.hpp>
#include <accelsched/stage/decisions.hpp>
#include <accelsched/stage/options.hpp>

#include "../../io/description/words.hpp"
#include "../../io/text.hpp"
#include "record.hpp"

namespace accelsched::python {

using detail::word_for;

constexpr std::string_view word_for(Rule rule) {
  return to_string(rule) != "unknown" ? to_string(rule) : std::string_view{};
}
ACCELSCHED_WORD_FOR(UnknownName::Kind, resource, model, label, level)
ACCELSCHED_WORD_FOR(GpuVisibility, by_local_rank, own, unset)
ACCELSCHED_WORD_FOR(HorovodController, gloo, mpi)
ACCELSCHED_WORD_FOR(Locality, executor, host, rack, any)
ACCELSCHED_WORD_FOR(StageEnd::Result, finished, failed, impossible, timed_out, input_failed,
                    cancelled)
ACCELSCHED_WORD_FOR(StageStatus::Awaits, nothing, inputs, executors, slots, locality)
ACCELSCHED_WORD_FOR(Ramp, straight, doubling)
ACCELSCHED_WORD_FOR(Grain, coarse, fine)
ACCELSCHED_WORD_FOR(Reuse, exact, compatible)
ACCELSCHED_WORD_FOR(PoolOrder, fifo, fair)
ACCELSCHED_WORD_FOR(probe::ComputeMode, shared, exclusive_process, prohibited)
ACCELSCHED_WORD_FOR(probe::Sources, nvml_else_cuda, nvml, cuda, both)

ACCELSCHED_WORDS(Health, "Health");
ACCELSCHED_WORDS(PciePath, "PciePath");
ACCELSCHED_WORDS(AllocationClass, "AllocationClass");
ACCELSCHED_WORDS(Rule, "Rule");
ACCELSCHED_WORDS(Spacing, "Spacing");
ACCELSCHED_WORDS(GpuVisibility, "GpuVisibility");
ACCELSCHED_WORDS(HorovodController, "HorovodController");
ACCELSCHED_WORDS(OnFailure, "OnFailure");
ACCELSCHED_WORDS(JobState, "JobState");
ACCELSCHED_WORDS(Cause, "Cause");
ACCELSCHED_WORDS(Reclaim::Answer, "ReclaimAnswer");
ACCELSCHED_WORDS(JobEvent::Kind, "JobEventKind");
ACCELSCHED_WORDS(Wait::Reason, "WaitReason");
ACCELSCHED_WORDS(UnknownName::Kind, "NameKind");
ACCELSCHED_WORDS(Locality, "Locality");
ACCELSCHED_WORDS(StageEnd::Result, "StageResult");
ACCELSCHED_WORDS(StageStatus::Awaits, "StageAwaits");
ACCELSCHED_WORDS(Ramp, "Ramp");
ACCELSCHED_WORDS(Grain, "Grain");
ACCELSCHED_WORDS(Reuse, "Reuse");
ACCELSCHED_WORDS(PoolOrder, "PoolOrder");
ACCELSCHED_WORDS(probe::ComputeMode, "ComputeMode");
ACCELSCHED_WORDS(probe::Sources, "ProbeSources");

template <class Enum>
requires requires { Words<Enum>::name; }
struct Convert<Enum> {
  static constexpr auto name = Words<Enum>::name;

  static Enum read(nb::handle given, Label label) {
    const auto word = from_python<std::string>(given, label);
    for (unsigned number = 0; number <= UINT8_MAX && !word.empty(); ++number) {
      if (word_for(static_cast<Enum>(number)) == word) return static_cast<Enum>(number);
    }
    wrong_value(label, io::shown(word) + " is not one of " + io::joined(words()));
  }
  static nb::object write(Enum value) { return to_python(word_for(value)); }

  static std::vector<std::string> words() {
    std::vector<std::string> all;
    for (unsigned number = 0; number <= UINT8_MAX; ++number) {
      const std::string_view word = word_for(static_cast<Enum>(number));
      if (!word.empty()) all.emplace_back(word);
    }
    return all;
  }
};

}  // namespace accelsched::python
