#include <accelsched/stage/executor_link.ipp>
#include <accelsched/stage/graph.ipp>
#include <accelsched/stage/stage_scheduler.ipp>
