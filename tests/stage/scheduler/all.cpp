// The scheduler takes far longer to compile than its tests do, so they are compiled as one.

// NOLINTBEGIN(bugprone-suspicious-include)
#include "allocation_test.cpp"
#include "barrier_test.cpp"
#include "exceptions_test.cpp"
#include "failure_test.cpp"
#include "graph_test.cpp"
#include "launch_test.cpp"
#include "link_test.cpp"
#include "locality_test.cpp"
#include "properties_test.cpp"
// NOLINTEND(bugprone-suspicious-include)
