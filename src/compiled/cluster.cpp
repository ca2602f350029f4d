#include <accelsched/cluster/cluster.hpp>
