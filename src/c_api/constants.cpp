// The C constants are cast to and from the C++ enumerators, and are in users' binaries. Inserting
// an enumerator anywhere but at the end stops the build here.

#include <accelsched/accelsched.h>
#include <accelsched/placement/environment.hpp>
#include <accelsched/probe/live.hpp>
#include <accelsched/scheduling/job.hpp>
#include <accelsched/stage/decisions.hpp>

namespace accelsched::c_api {

template <auto Constant, auto Enumerator, int Value>
constexpr bool both_are = (static_cast<int>(Constant) == Value) &&
                          (static_cast<int>(Enumerator) == Value);

static_assert(both_are<ACCELSCHED_PCIE_BOARD, PciePath::board, 6>);
static_assert(both_are<ACCELSCHED_SPACING_STRICT_SPREAD, Spacing::strict_spread, 3>);
static_assert(both_are<ACCELSCHED_VISIBLE_UNSET, GpuVisibility::unset, 2>);
static_assert(both_are<ACCELSCHED_SOURCES_NVML_AND_CUDA, probe::Sources::both, 3>);
static_assert(both_are<ACCELSCHED_ON_FAILURE_CARRY_ON, OnFailure::carry_on, 3>);
static_assert(both_are<ACCELSCHED_JOB_GONE, JobState::gone, 2>);
static_assert(both_are<ACCELSCHED_LOCALITY_ANY, Locality::any, 3>);
static_assert(both_are<ACCELSCHED_STAGE_CANCELLED, StageEnd::Result::cancelled, 5>);
static_assert(both_are<ACCELSCHED_AWAITS_LOCALITY, StageStatus::Awaits::locality, 4>);

}  // namespace accelsched::c_api
