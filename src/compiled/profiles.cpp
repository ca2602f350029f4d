#include <accelsched/stage/profile.ipp>
#include <accelsched/stage/slots.ipp>
