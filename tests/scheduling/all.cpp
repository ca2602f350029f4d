// The scheduler takes far longer to compile than its tests do, so they are compiled as one.

// NOLINTBEGIN(bugprone-suspicious-include)
#include "backfill_test.cpp"
#include "drains_test.cpp"
#include "events_test.cpp"
#include "exceptions_test.cpp"
#include "lending_test.cpp"
#include "offers_test.cpp"
#include "preemption_test.cpp"
#include "queues_test.cpp"
#include "quota_test.cpp"
#include "recorder_test.cpp"
#include "restart_test.cpp"
#include "storm_test.cpp"
// NOLINTEND(bugprone-suspicious-include)
