#include "kube/client/elector.hpp"
#include "kube/client/kubeconfig.hpp"
#include "kube/client/watcher.hpp"
#include "support/catch.hpp"
#include "support/scratch_folder.hpp"

namespace accelsched::testing {
namespace {

using namespace std::chrono_literals;

/// Keeps the last call, for the test to answer.
struct ScriptedApi : kube::Api {
  void send(kube::Call given, Done handler) override {
    call = std::move(given);
    done = std::move(handler);
  }
  void answer(long status, const std::string& body = "") {
    std::exchange(done, {})({status, body});
  }

  kube::Call call;
  Done done;
};

}  // namespace

TEST_CASE("Kubernetes: a watch resumes where it broke, and lists again after a 410") {
  ScriptedApi api;
  std::string seen;
  kube::Watcher watcher{api,
                        {"/things?", false,
                         [](const kube::Json& it) { return kube::text_at(it, "metadata", "name"); },
                         [&](const std::string& key, const kube::Json* it) {
                           seen += (it != nullptr ? '+' : '-') + key;
                         }}};
  watcher.tick(Time{0s});
  api.answer(
      200,
      R"({"metadata": {"resourceVersion": "5", "continue": "x/y"}, "items": [{"metadata": {"name": "a"}}]})");
  CHECK_FALSE(watcher.is_current());
  watcher.tick(Time{1s});
  CHECK_THAT(api.call.path, mentions("continue=x%2Fy"));
  api.answer(200, R"({"metadata": {"resourceVersion": "5"}, "items": []})");
  watcher.tick(Time{2s});
  api.call.on_line(
      R"({"type": "ADDED", "object": {"metadata": {"name": "b", "resourceVersion": "6"}}})");
  CHECK(watcher.is_current());
  api.answer(0, "the connection broke");
  CHECK_FALSE(watcher.is_current());

  watcher.tick(Time{3s});
  CHECK_THAT(api.call.path, mentions("resourceVersion=6"));
  api.call.on_line(R"({"type": "ERROR", "object": {"code": 410}})");
  api.answer(200);
  watcher.tick(Time{5s});
  api.answer(200,
             R"({"metadata": {"resourceVersion": "9"}, "items": [{"metadata": {"name": "b"}}]})");
  CHECK(seen == "+a+b+b-a");
  CHECK(watcher.is_current());
}

TEST_CASE(
    "Kubernetes: a lease is taken once it has been seen to stand still, and lapses unless "
    "renewed") {
  ScriptedApi api;
  kube::Elector elector{api, "ns", "me"};
  const std::string held =
      R"({"spec": {"holderIdentity": "other", "leaseDurationSeconds": 15, "renewTime": "2001-01-01T00:00:00.000000Z"}})";
  for (const auto time : {0s, 14s, 16s}) {
    elector.tick(Time{time});
    CHECK(api.call.method == "GET");
    api.answer(200, held);
  }
  elector.tick(Time{17s});
  CHECK(api.call.method == "PUT");
  CHECK_FALSE(elector.is_leader(Time{17s}));
  api.answer(200, api.call.body);
  CHECK(elector.is_leader(Time{26s}));
  CHECK_FALSE(elector.is_leader(Time{27s}));
}

TEST_CASE(
    "Kubernetes: a kubeconfig that is unsafe or broken is refused without showing its token") {
  const ScratchFolder folder;
  const auto read = [&](const std::string& cluster, const std::string& user) {
    folder.write("config",
                 "current-context: c\ncontexts: [{name: c, context: {cluster: k, user: u, "
                 "namespace: home}}]\nclusters: [{name: k, cluster: {" +
                     cluster + "}}]\nusers: [{name: u, user: {" + user + "}}]\n");
    return kube::read_kubeconfig(folder / "config");
  };
  const kube::Connection good =
      read("server: 'https://127.0.0.1:1/', certificate-authority-data: UEVN", "token: secret");
  CHECK(good.server == "https://127.0.0.1:1");
  CHECK(good.authority == "PEM");
  CHECK(good.home_namespace == "home");
  CHECK_THROWS_WITH(read("server: 'http://127.0.0.1:1'", "token: secret"),
                    mentions("verified TLS"));
  CHECK_THROWS_WITH(
      read("server: 'https://127.0.0.1:1', insecure-skip-tls-verify: true", "token: secret"),
      mentions("verified TLS"));
  CHECK_THROWS_WITH(read("server: 'https://127.0.0.1:1'", "exec: {command: x}"),
                    mentions("kubectl create token"));
  CHECK_THROWS_WITH(read("server: 'https://127.0.0.1:1'", "token: *secret"), !mentions("secret"));
}

}  // namespace accelsched::testing
