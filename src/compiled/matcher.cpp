#include <accelsched/scheduling/detail/fit/matcher.ipp>
