#include "term.hpp"

#include <algorithm>

namespace accelsched::kube {

Term::Term(Api& api, const Settings& settings)
    : mirror_(settings.dra_driver), controller_(api, mirror_, settings) {
  const auto follow = [&](Kind kind, std::string path, bool is_optional = false) {
    watchers_.emplace_back(
        api, Watcher::Source{std::move(path), is_optional,
                             [kind](const Json& object) { return key_of(kind, object); },
                             [this, kind](const std::string& key, const Json* object) {
                               mirror_.apply(kind, key, object);
                             }});
  };
  follow(Kind::nodes, "/api/v1/nodes?");
  follow(Kind::pods, "/api/v1/pods?");
  follow(Kind::jobs, "/apis/batch/v1/jobs?");
  follow(Kind::budgets, "/apis/policy/v1/poddisruptionbudgets?");
  follow(Kind::queues, "/api/v1/namespaces/" + settings.home_namespace +
                           "/configmaps?fieldSelector=metadata.name%3Daccelsched-queues&");
  follow(Kind::pod_groups, "/apis/scheduling.x-k8s.io/v1alpha1/podgroups?", true);
  follow(Kind::claims, "/apis/resource.k8s.io/v1/resourceclaims?", true);
  follow(Kind::slices, "/apis/resource.k8s.io/v1/resourceslices?", true);
  follow(Kind::device_classes, "/apis/resource.k8s.io/v1/deviceclasses?", true);
}

bool Term::is_current() const { return std::ranges::all_of(watchers_, &Watcher::is_current); }

void Term::step(Time now) {
  for (Watcher& watcher : watchers_) watcher.tick(now);
  if (is_current()) controller_.step(now);
}

}  // namespace accelsched::kube
