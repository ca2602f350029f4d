// Parses accelsched-kube's command line, and runs the service until it is told to stop.

#include <csignal>
#include <iostream>

#include <CLI/CLI.hpp>

#include <accelsched/sim/policies.hpp>
#include <accelsched/sim/replay.hpp>

#include "service.hpp"

namespace {

using namespace accelsched;

volatile std::sig_atomic_t has_signal = 0;

struct Arguments {
  kube::Settings settings{.policy = sim::policy_names().front(), .home_namespace = ""};
  kube::Service::Outputs outputs{};
  std::string kubeconfig{};
  std::string backfill = "easy";
  int bind_timeout = 60;
  bool preempts = false;
};

void describe(CLI::App& app, Arguments& given) {
  kube::Settings& settings = given.settings;
  const auto add_choice = [&](const char* name, std::string& value, const char* help,
                              const std::vector<std::string>& names) {
    app.add_option(name, value, help)
        ->check(CLI::IsMember(names))
        ->type_name("NAME")
        ->capture_default_str();
  };
  std::vector<std::string> policies = sim::policy_names();
  std::erase(policies, "fgd");  // it must be given the workload in advance
  app.set_version_flag("--version", "accelsched-kube " ACCELSCHED_VERSION);
  app.add_option("--kubeconfig", given.kubeconfig,
                 "Its current context is used (default: the pod's service account)")
      ->type_name("FILE");
  app.add_option("--namespace", settings.home_namespace,
                 "Of the Lease and the queues' ConfigMap (default: the context's or the pod's)")
      ->type_name("NAME");
  app.add_option("--levels", settings.scheduler.levels,
                 "The nodes' labels that name network domains, widest first")
      ->delimiter(',')
      ->type_name("A,B");
  add_choice("--order", settings.order, "Which waiting job goes first", sim::order_names());
  add_choice("--backfill", given.backfill, "What may pass a blocked job", sim::backfill_names());
  add_choice("--policy", settings.policy, "Where a pod goes", policies);
  app.add_flag("--preempt", given.preempts, "Evict pods for priority and for guarantees");
  app.add_option("--bind-timeout", given.bind_timeout,
                 "Undo a gang that stays part bound for this long")
      ->check(CLI::Range(1, 86'400).description(""))
      ->type_name("SECONDS")
      ->capture_default_str();
  app.add_option("--dra-driver", settings.dra_driver, "The DRA driver whose devices are GPUs")
      ->type_name("NAME")
      ->capture_default_str();
  app.add_flag("--dry-run", settings.is_dry_run,
               "Write nothing to the cluster, and log what would be done");
  app.add_option("--listen", given.outputs.address, "Serve /metrics, /healthz and /readyz there")
      ->type_name("ADDRESS:PORT");
  app.add_option("--log", given.outputs.log,
                 "Add the scheduler's calls to this file, for accelsched replay")
      ->type_name("FILE");
}

void serve(Arguments given) {
  kube::Connection connection =
      given.kubeconfig.empty()
          ? kube::read_service_account("/var/run/secrets/kubernetes.io/serviceaccount")
          : kube::read_kubeconfig(given.kubeconfig);
  kube::Settings& settings = given.settings;
  if (settings.home_namespace.empty()) settings.home_namespace = connection.home_namespace;
  settings.scheduler.backfill = sim::make_backfill(given.backfill);
  settings.scheduler.preemption = {.for_priority = given.preempts,
                                   .for_guarantees = given.preempts};
  settings.bind_timeout = std::chrono::seconds{given.bind_timeout};
  for (const int signal : {SIGINT, SIGTERM})
    std::signal(signal, [](int /*signal*/) { has_signal = 1; });
  std::signal(SIGPIPE, SIG_IGN);
  kube::Service{std::move(connection), std::move(settings), std::move(given.outputs)}.run(
      [] { return has_signal != 0; });
}

}  // namespace

int main(int count, char** arguments) {
  CLI::App app{
      "Schedules the pods of a Kubernetes cluster that wait behind the gate accelsched/gate.",
      "accelsched-kube"};
  Arguments given;
  describe(app, given);
  try {
    app.parse(count, arguments);
    serve(std::move(given));
    return 0;
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return dynamic_cast<const InvalidInput*>(&error) != nullptr ? 2 : 1;
  }
}
