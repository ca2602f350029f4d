#include "scenario.hpp"

#include <algorithm>
#include <initializer_list>

#include <accelsched/sim/random.hpp>

#include "busy_host.hpp"

namespace accelsched::storm {
namespace {

class Generator {
 public:
  explicit Generator(std::uint64_t seed) : random_(detail::scramble(seed)) {}

  Scenario generate() && {
    draw_settings();
    add_nodes();
    if (has_queues_) set_queues();
    submit_jobs();
    if (is_on()) repeat(4, [&] { change_node(); });
    if (is_on()) repeat(2, [&] { add_window(true); });
    if (is_on()) repeat(2, [&] { add_window(false); });
    if (is_on()) repeat(3, [&] { change_job(JobChange::Kind::cancel); });
    if (is_on()) repeat(2, [&] { change_job(JobChange::Kind::member_finished); });
    if (has_failures_) repeat(6, [&] { change_job(JobChange::Kind::member_failed); });
    if (scenario_.settings.lending != Settings::Slack::off)
      repeat(12, [&] { change_job(JobChange::Kind::report_use); });
    if (has_queues_ && is_on()) repeat(2, [&] { set_queue(any_time(), 1 + random_.below(4)); });
    if (is_on() && one_in(2)) repeat(2, [&] { add_framework(); });
    if (is_on() && one_in(3)) repeat(2, [&] { add(any_time(), Restart{}); });
    add_instances();
    std::ranges::stable_sort(scenario_.events, {}, &Event::at);
    return std::move(scenario_);
  }

 private:
  int below(int bound) { return static_cast<int>(random_.below(static_cast<std::size_t>(bound))); }
  bool one_in(int odds) { return below(odds) == 0; }
  template <class Value>
  Value pick(std::initializer_list<Value> values) {
    return random_.one_of(values);
  }
  bool is_on() { return below(100) < percent_on_; }
  int any_time() { return below(last_submission_ + 40); }
  std::size_t any_node() { return random_.below(nodes_); }

  void repeat(int most, auto action) {
    for (int left = 1 + below(most); left > 0; --left) action();
  }
  void add(int at, auto what) { scenario_.events.push_back({at, what}); }

  void draw_settings() {
    Settings& settings = scenario_.settings;
    settings.order = static_cast<Settings::Order>(pick({0, 0, 0, 1, 1, 1, 2, 3, 4, 4, 5}));
    settings.backfill = static_cast<Settings::Passing>(pick({0, 0, 0, 1, 1, 1, 2, 3, 4}));
    settings.policy = pick<std::string_view>({"best-fit", "first-fit", "spread", "lookahead"});
    settings.for_priority = has_priorities_ && !one_in(4);
    settings.for_guarantees = has_queues_ && one_in(2);
    settings.min_run_time = is_on() ? pick({5, 20}) : 0;
    settings.max_stops = pick({1, 2, 4, 10});
    settings.grace = pick({0, 3, 10, 20});
    settings.enforce_limits = is_on() && one_in(2);
    settings.enforce_quota_changes = one_in(2);
    if (has_failures_ && one_in(3)) settings.start_timeout = 4;
    if (one_in(2)) settings.repair_timeout = pick({0, 5, 30});
    if (is_on()) settings.lending = pick({Settings::Slack::fixed, Settings::Slack::measured});
    // A log can name these policies only with their default settings, so time is stretched to suit.
    if (is_on() && one_in(3)) {
      const bool is_periodic = one_in(2);
      settings.defrag =
          is_periodic ? Settings::Defragmentation::periodic : Settings::Defragmentation::demand;
      settings.beat = std::chrono::minutes{is_periodic ? 3 : 15};
    }
    settings.has_bad_mail = is_on();
    settings.decides_twice = one_in(2);
    settings.salt = random_.below(1000);
  }

  void add_nodes() {
    const std::size_t count = is_large_ ? 7 + random_.below(6) : 2 + random_.below(5);
    const bool has_sizes = is_on();
    gpus_per_node_ = pick<std::size_t>({2, 4, 4, 4, 8});
    while (nodes_ < count) {
      const std::size_t gpus = has_sizes && one_in(2) ? gpus_per_node_ / 2 : gpus_per_node_;
      total_gpus_ += static_cast<int>(gpus);
      add_node(0, gpus);
    }
  }

  void add_node(int at, std::size_t gpus) {
    add(at, AddNode{nodes_++, gpus, has_models_ ? below(2) : 0, below(is_large_ ? 3 : 2),
                    has_pools_ ? below(2) : 0});
  }

  /// Only where the oracles need not count them: in offers, in quotas and in the size of a drain.
  void add_instances() {
    const Settings& settings = scenario_.settings;
    const auto has_offers = [](const Event& event) {
      return std::holds_alternative<FrameworkChange>(event.what);
    };
    if (has_queues_ || settings.defrag != Settings::Defragmentation::off ||
        settings.salt % 3 != 0 || std::ranges::any_of(scenario_.events, has_offers))
      return;
    for (Event& event : scenario_.events) {
      if (auto* node = std::get_if<AddNode>(&event.what)) node->has_instances = true;
    }
  }

  void set_queues() {
    for (std::size_t queue = 1; queue < first_framework_queue; ++queue) {
      if (!one_in(4)) set_queue(0, queue);
    }
  }

  void set_queue(int at, std::size_t queue) {
    SetQueue spec{queue, 1 + below(3)};
    if (has_guarantees_ && !one_in(3)) {
      spec.guarantee = (1 + below(1 + total_gpus_ / 2)) * whole_gpu;
      spec.borrows = !one_in(6);
      spec.lends = !has_non_lenders_ || one_in(2);
    }
    if (has_quota_limits_ && one_in(2))
      spec.limit = spec.guarantee + (1 + below(1 + total_gpus_ / 2)) * whole_gpu;
    add(at, spec);
  }

  Shape any_shape() {
    Shape shape;
    const int most = static_cast<int>(gpus_per_node_);
    shape.workers.gpus = pick({1, 1, 1, 2, most / 2, most}) * whole_gpu;
    if (has_fractions_ && one_in(3)) shape.workers.gpus = pick({250, 300, 500});
    if (has_cpus_) shape.workers.cpus = pick({1, 2, 3, 6});
    if (has_cpus_ && one_in(6)) shape.workers.gpus = 0;
    if (has_models_ && shape.workers.gpus != 0 && one_in(2)) {
      shape.model = below(2);
      shape.falls_back = one_in(4);
    }
    if (has_pools_ && !one_in(4)) shape.pool = below(2);
    if (has_pools_ && one_in(10)) shape.host = any_node();
    if (has_gangs_ && one_in(2)) widen(shape);
    if (has_elastic_ && !shape.equal_per_node && one_in(3))
      shape.extras = (1 + below(3)) * std::max(shape.per_node, 1);
    return shape;
  }

  void widen(Shape& shape) {
    shape.workers.count = 2 + below(is_large_ ? 5 : 3);
    shape.in_one_rack = has_racks_ && one_in(2);
    shape.one_gpu_model = has_models_ && one_in(4);
    if (has_roles_ && one_in(2))
      shape.chiefs = {1 + below(2), 1 + below(3), pick({0, 1, 2}) * whole_gpu};
    if (!has_layouts_) return;
    switch (below(7)) {
      case 0: shape.equal_per_node = true; break;
      case 1:
        shape.per_node = 2;
        shape.workers.count += shape.workers.count % 2;
        break;
      case 2: shape.spacing = Spacing::spread; break;
      case 3: shape.spacing = Spacing::strict_spread; break;
      case 4: shape.spacing = Spacing::strict_pack; break;
      default: break;
    }
  }

  void submit_jobs() {
    const int count = is_large_ ? 25 + below(25) : 5 + below(1 + below(21));
    const int gap = pick({2, 6, 12});
    for (int job = 0; job < count; ++job) {
      last_submission_ += below(gap);
      Submit submit{.job = job, .shape = any_shape(), .runs_for = 1 + below(pick({20, 60, 120}))};
      draw_terms(submit);
      if (has_failures_ && one_in(4)) submit.failures = pick({1, 1, 2, 5});
      if (has_repairs_ && submit.shape.workers.count > 1 && !one_in(3)) {
        submit.on_failure = OnFailure::repair;
        submit.lost_members = 1 + below(submit.shape.workers.count - 1);
        submit.loses_nodes = one_in(2);
      }
      if (scenario_.settings.start_timeout && one_in(5)) submit.starts_after = below(8);
      if (one_in(2)) submit.leaves_after = below(12);
      add(last_submission_, submit);
      submissions_.push_back(last_submission_);
    }
  }

  void draw_terms(Submit& job) {
    job.limit = job.runs_for * (has_loose_limits_ ? 1 + below(3) : 1);
    if (has_overruns_ && one_in(4)) job.limit = 1 + job.runs_for / 3;
    if (has_missing_limits_ && one_in(2)) job.limit.reset();
    if (has_queues_) job.queue = random_.below(first_framework_queue);
    if (has_priorities_) job.priority = below(4);
    if (has_delays_ && one_in(4)) job.delay = 1 + below(40);
    if (has_failures_) job.on_failure = static_cast<OnFailure>(pick({0, 0, 1, 1, 1, 2, 3}));
    job.best_effort = scenario_.settings.lending != Settings::Slack::off && one_in(3);
    if (!has_own_terms_) return;
    job.preemptible = !one_in(5);
    job.lends = !one_in(5);
    if (one_in(5)) job.min_run_time = pick({0, 15});
    if (one_in(4)) job.grace = pick({0, 5, 30});
    if (one_in(4)) job.checkpoint_interval = 10;
  }

  void change_job(JobChange::Kind kind) {
    const std::size_t job = random_.below(submissions_.size());
    add(submissions_[job] + 1 + below(30),
        JobChange{kind, static_cast<int>(job), random_.below(6), below(3)});
  }

  void change_node() {
    using Kind = NodeChange::Kind;
    const int at = any_time();
    NodeChange change{
        pick({Kind::cordon, Kind::lose, Kind::fail_device, Kind::fail_device, Kind::add_gpu}),
        any_node(), random_.below(gpus_per_node_)};
    if (change.kind == Kind::fail_device && at % 2 == 1) change.kind = Kind::cordon_device;
    add(at, change);
    if (change.kind == Kind::add_gpu || one_in(4)) return;
    if (change.kind == Kind::lose) return add_node(at + below(30), gpus_per_node_);
    change.kind = change.kind == Kind::cordon ? Kind::uncordon : Kind::restore_device;
    add(at + below(60), change);
  }

  void add_window(bool is_reservation) {
    AddWindow window{.window = windows_++, .nodes = only(any_node()), .evicts = !one_in(4)};
    if (one_in(3)) window.nodes |= only(any_node());
    if (!one_in(4)) window.starts_in = 1 + below(80);
    if (!one_in(3)) window.lasts = 1 + below(60);
    if (is_reservation) {
      window.queue = 1 + random_.below(first_framework_queue - 1);
      window.lends = one_in(2);
      if (one_in(4)) window.nodes = 0;
    }
    const int at = any_time();
    add(at, window);
    if (one_in(4)) add(at + below(80), CancelWindow{window.window});
  }

  void add_framework() {
    using Kind = FrameworkChange::Kind;
    const std::size_t queue = first_framework_queue + random_.below(2);
    const int from = any_time();
    add(from, FrameworkChange{Kind::add, queue, one_in(4) ? 0 : whole_gpu});
    repeat(3, [&] {
      const Kind kind =
          pick({Kind::suppress, Kind::revive, Kind::declare, Kind::declare, Kind::retract});
      add(from + below(50), FrameworkChange{kind, queue, (1 + below(3)) * whole_gpu, below(4)});
    });
    add(from + 10 + below(50), FrameworkChange{Kind::remove, queue});
  }

  sim::Random random_;
  int percent_on_ = pick({15, 30, 50, 80});
  bool is_large_ = one_in(50);
  bool has_priorities_ = is_on() || one_in(3);
  bool has_gangs_ = is_on() || one_in(2);
  bool has_queues_ = is_on();
  bool has_guarantees_ = !one_in(4);
  bool has_quota_limits_ = one_in(2);
  bool has_non_lenders_ = is_on();
  bool has_models_ = is_on();
  bool has_pools_ = is_on();
  bool has_racks_ = is_on();
  bool has_roles_ = is_on();
  bool has_layouts_ = is_on();
  bool has_elastic_ = is_on();
  bool has_fractions_ = is_on();
  bool has_cpus_ = is_on();
  bool has_loose_limits_ = is_on();
  bool has_overruns_ = is_on();
  bool has_missing_limits_ = is_on();
  bool has_delays_ = is_on();
  bool has_own_terms_ = is_on();
  bool has_failures_ = is_on();
  bool has_repairs_ = is_on();

  Scenario scenario_;
  std::size_t nodes_ = 0;
  std::size_t gpus_per_node_ = 0;
  int total_gpus_ = 0;
  int windows_ = 0;
  int last_submission_ = 0;
  std::vector<int> submissions_;
};

}  // namespace

Scenario scenario_for(std::uint64_t seed) {
  Scenario scenario = Generator{seed}.generate();
  if (seed >= first_trial_seed) scenario.settings.backfill = Settings::Passing::trial;
  if (seed >= first_busy_host_seed && (seed < first_trial_seed || seed % 2 == 1))
    add_busy_host(scenario, seed);
  return scenario;
}

}  // namespace accelsched::storm
