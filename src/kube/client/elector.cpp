#include "elector.hpp"

#include "../log.hpp"

namespace accelsched::kube {
namespace {

// The same three times as kube-scheduler's.
constexpr std::chrono::seconds lease_duration{15};
constexpr std::chrono::seconds renew_deadline{10};
constexpr std::chrono::seconds retry_period{2};

constexpr std::chrono::seconds lease_call_timeout{5};
constexpr const char* lease_name = "accelsched-kube";

}  // namespace

Elector::Elector(Api& api, const std::string& home_namespace, std::string identity)
    : api_(api),
      collection_("/apis/coordination.k8s.io/v1/namespaces/" + home_namespace + "/leases"),
      identity_(std::move(identity)) {}

bool Elector::is_leader(Time now) const {
  return renewed_at_ && now < *renewed_at_ + renew_deadline;
}

void Elector::tick(Time now) {
  now_ = now;
  if (is_calling_ || now < next_call_) return;
  next_call_ = now + retry_period;
  if (may_write_) return write(identity_);
  is_calling_ = true;
  api_.send(
      {.path = collection_ + '/' + lease_name, .is_urgent = true, .timeout = lease_call_timeout},
      [this](const Reply& reply) { take_reading(reply); });
}

void Elector::resign() {
  if (renewed_at_) write("");
}

void Elector::take_reading(const Reply& reply) {
  is_calling_ = false;
  if (!reply.is_good() && reply.status != 404) return note_failure(reply);
  last_status_ = 200;
  Json lease = reply.is_good() ? Json::parse(reply.body, nullptr, false) : Json{};
  const std::string holder = text_at(lease, "spec", "holderIdentity");
  if (holder != text_at(lease_, "spec", "holderIdentity") && !holder.empty())
    log("the leader is " + holder);
  if (at(lease, "spec") != at(lease_, "spec")) changed_at_ = now_;
  lease_ = std::move(lease);
  const std::chrono::seconds duration{
      number_or(at(lease_, "spec", "leaseDurationSeconds"), lease_duration.count())};
  if (holder != identity_) renewed_at_.reset();
  may_write_ = holder.empty() || holder == identity_ || now_ >= changed_at_ + duration;
  if (may_write_) next_call_ = now_;
}

void Elector::write(const std::string& holder) {
  const bool exists = lease_.is_object();
  Json lease = exists ? lease_ : Json{{"metadata", {{"name", lease_name}}}};
  Json& spec = lease["spec"];
  const std::string time = timestamp(wall_time(), true);
  if (text_at(spec, "holderIdentity") != identity_) {
    spec["acquireTime"] = time;
    spec["leaseTransitions"] = number_or(at(spec, "leaseTransitions"), -1) + 1;
  }
  spec["holderIdentity"] = holder;
  spec["leaseDurationSeconds"] = lease_duration.count();
  spec["renewTime"] = time;
  is_calling_ = true;
  api_.send({.method = exists ? "PUT" : "POST",
             .path = exists ? collection_ + '/' + lease_name : collection_,
             .body = as_text(lease),
             .is_urgent = true,
             .timeout = lease_call_timeout},
            [this, sent_at = now_](const Reply& reply) {
              is_calling_ = false;
              may_write_ = reply.is_good();
              if (!may_write_) return note_failure(reply);
              lease_ = Json::parse(reply.body, nullptr, false);
              renewed_at_ = sent_at;
              last_status_ = 200;
            });
}

void Elector::note_failure(const Reply& reply) {
  has_seen_outage_ = reply.status == 0;
  if (std::exchange(last_status_, reply.status) != reply.status && reply.status != 409)
    log("cannot reach the lease: " + reply.summary());
}

}  // namespace accelsched::kube
