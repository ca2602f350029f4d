#include <accelsched/scheduling/detail/core.ipp>
#include <accelsched/scheduling/offer_desk.ipp>
#include <accelsched/scheduling/scheduler.ipp>
