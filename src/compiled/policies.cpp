// The built-in policies and the search of device links, which use Eigen.

#include <accelsched/placement/best_connected.ipp>
#include <accelsched/placement/policies/compose.ipp>
#include <accelsched/placement/policies/fgd.ipp>
#include <accelsched/placement/policies/lookahead.ipp>
#include <accelsched/placement/policies/random_fit.ipp>
