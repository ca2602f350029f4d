#include "writer.hpp"

#include "../log.hpp"

namespace accelsched::kube {

using namespace std::chrono_literals;

void Writer::patch(const Pod& pod, const char* subresource, Json change) {
  send_patch(pod.path(), pod.version, subresource, std::move(change));
}

void Writer::patch(const Claim& claim, const char* subresource, Json change) {
  send_patch(claim.path(), claim.version, subresource, std::move(change));
}

void Writer::evict(const Pod& pod) {
  const Json eviction{{"apiVersion", "policy/v1"},
                      {"kind", "Eviction"},
                      {"metadata", {{"name", pod.name}, {"namespace", pod.space}}},
                      {"deleteOptions", {{"preconditions", {{"uid", pod.uid}}}}}};
  send(pod.path(), pod.version, {"POST", pod.path() + "/eviction", as_text(eviction)});
}

void Writer::remove(const Pod& pod) {
  send(pod.path(), pod.version,
       {"DELETE", pod.path(), as_text({{"preconditions", {{"uid", pod.uid}}}})});
}

bool Writer::is_changing(const Pod& pod) const {
  const Attempt* last = Mirror::find(attempts_, pod.path());
  return last != nullptr && !last->has_failed && must_wait(pod.path(), pod.version);
}

std::string Writer::refusal_for(const std::string& path) const {
  const Attempt* last = Mirror::find(attempts_, path);
  return last != nullptr ? last->refusal : "";
}

bool Writer::is_forbidden(const Pod& pod) const {
  const Attempt* last = Mirror::find(attempts_, pod.path());
  return last != nullptr && last->is_forbidden;
}

void Writer::forget_old_calls() {
  std::erase_if(attempts_, [&](const auto& entry) {
    return !entry.second.is_under_way && site_.now >= entry.second.blocks_until + 5s;
  });
}

bool Writer::must_wait(const std::string& path, const std::string& version) const {
  const Attempt* last = Mirror::find(attempts_, path);
  return last != nullptr &&
         (last->is_under_way || (last->version == version && site_.now < last->blocks_until));
}

void Writer::send_patch(const std::string& path, const std::string& version,
                        const char* subresource, Json change) {
  change["metadata"]["resourceVersion"] = version;
  send(path, version,
       {"PATCH", path + subresource, as_text(change), "application/merge-patch+json"});
}

void Writer::send(const std::string& path, const std::string& version, Call call) {
  if (site_.settings.is_dry_run || must_wait(path, version)) return;
  Attempt& next = attempts_[path];
  next.version = version;
  next.is_under_way = true;
  next.has_failed = false;
  api_.send(std::move(call), [this, path](const Reply& reply) {
    Attempt& attempt = attempts_.at(path);
    attempt.is_under_way = false;
    attempt.has_failed = !reply.is_good();
    attempt.blocks_until = site_.now + (reply.is_good()                             ? 30s
                                        : reply.is_passing() && reply.status != 429 ? 1s
                                                                                    : 5s);
    // The mirror is about to show that the object has changed or gone.
    const bool is_outdated = reply.status == 409 || reply.status == 404;
    const std::string refusal = reply.is_good() || is_outdated ? "" : reply.summary();
    if (!refusal.empty() && refusal != attempt.refusal)
      log("cannot change " + path + ": " + refusal);
    attempt.refusal = refusal;
    attempt.is_forbidden = !refusal.empty() && !reply.is_passing();
  });
}

}  // namespace accelsched::kube
