#pragma once

#include <accelsched/scheduling/detail/shell.hpp>
#include <accelsched/stage/decisions.hpp>

namespace accelsched::detail::stages {

using Outbox = BasicOutbox<StageDecisions>;

}  // namespace accelsched::detail::stages
