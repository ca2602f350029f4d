#include <accelsched/scheduling/demand_defrag.ipp>
#include <accelsched/scheduling/detail/core.ipp>
#include <accelsched/scheduling/lending.ipp>
#include <accelsched/scheduling/offer_desk.ipp>
#include <accelsched/scheduling/periodic_defrag.ipp>
#include <accelsched/scheduling/scheduler.ipp>
