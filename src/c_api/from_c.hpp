#pragma once

// The caller's structs, checked and turned into the library's values.

#include <string>
#include <vector>

#include <accelsched/placement/any_policy.hpp>
#include <accelsched/placement/gang.hpp>

#include "calls.hpp"
#include "handles.hpp"

namespace accelsched::c_api {

inline std::string text_of(const char* text, std::string_view otherwise = {}) {
  return std::string(text != nullptr && *text != '\0' ? text : otherwise);
}
std::vector<std::string> texts_of(const char* const* texts, std::size_t count, const char* what);
std::vector<NodeId> nodes_of(const accelsched_id* ids, std::size_t count);

const Cluster& view_of(const accelsched_cluster* cluster);
const std::shared_ptr<Cluster>& ledger_of(accelsched_cluster* cluster);
AnyPolicy policy_named(const char* name, std::string_view otherwise);

std::vector<Resource> amounts_of(const accelsched_amount* amounts, std::size_t count);
ResourceVector resources_of(const accelsched_resources& resources);
Request request_of(const accelsched_request* request);
/// Empty for null.
Request optional_request_of(const accelsched_request* request);
NodeSpec node_spec_of(const accelsched_node_spec* spec);
Member member_of(const accelsched_placement* placement);
Members members_of(const accelsched_members* members);
Gang gang_of(const accelsched_gang* gang);

}  // namespace accelsched::c_api
