#include "service.hpp"

#include <random>
#include <thread>

#include <boost/asio/ip/host_name.hpp>

#include "log.hpp"
#include "metrics.hpp"

namespace accelsched::kube {
namespace {

using namespace std::chrono_literals;

/// Rounds are no shorter, so that a burst of changes is read and decided together.
constexpr Duration shortest_round = 10ms;
constexpr Duration longest_round = 50ms;

std::string new_identity() {
  return fmt::format("{}_{:08x}", boost::asio::ip::host_name(), std::random_device{}());
}

Duration steady_time() {
  return std::chrono::floor<Duration>(std::chrono::steady_clock::now().time_since_epoch());
}

}  // namespace

Service::Service(Connection connection, Settings settings, Outputs outputs)
    : settings_(std::move(settings)),
      outputs_(std::move(outputs)),
      clock_offset_(wall_time().time_since_epoch() - steady_time()),
      api_(std::move(connection)),
      elector_(api_, settings_.home_namespace, new_identity()) {
  // A replica should refuse wrong settings when it starts, and not when it first leads.
  static_cast<void>(Term{api_, settings_});
  if (!outputs_.log.empty()) static_cast<void>(io::Recorder{outputs_.log});
  if (!outputs_.address.empty()) status_ = std::make_unique<StatusServer>(outputs_.address);
}

Time Service::now() const { return Time{clock_offset_ + steady_time()}; }

void Service::run(const std::function<bool()>& must_stop) {
  while (!must_stop()) {
    const Time began = now();
    try {
      step();
    } catch (const std::exception& error) {
      // The API server has all the state, so the safe way on is to read it afresh.
      log(std::string("starting over: ") + error.what());
      end_term();
      next_term_ = now() + 2s;
    }
    if (status_ && now() >= next_publication_) publish();
    std::this_thread::sleep_for(began + shortest_round - now());
  }
  end_term();
  elector_.resign();
  for (const Time deadline = now() + 3s; elector_.is_calling() && now() < deadline;)
    api_.poll(longest_round);
}

void Service::step() {
  api_.poll(longest_round);
  if (!settings_.is_dry_run) elector_.tick(now());
  // A connection can die in silence, and its watches would then look quiet and not broken.
  if (elector_.take_news_of_outage()) {
    api_.reset();
    elector_.take_news_of_outage();
  }
  const bool is_leader = settings_.is_dry_run || elector_.is_leader(now());
  if (!is_leader && term_) {
    log("no longer the leader");
    end_term();
  }
  if (is_leader && !term_ && now() >= next_term_) begin_term();
  if (term_) term_->step(now());
}

void Service::begin_term() {
  log(settings_.is_dry_run ? "a dry run: nothing will be written" : "now the leader");
  if (!outputs_.log.empty())
    settings_.scheduler.observer =
        &recorder_.emplace(outputs_.log, io::RecorderOptions{.policy = settings_.policy});
  term_.emplace(api_, settings_);
}

void Service::end_term() {
  api_.reset();
  elector_.take_news_of_outage();
  term_.reset();
  recorder_.reset();
}

void Service::publish() {
  next_publication_ = now() + 1s;
  Metrics page;
  page.gauge("leader", "Whether this replica schedules.").value(term_ ? 1 : 0);
  page.counter("api_replies", "The API server's replies; status 0 is a call that got none.");
  for (const auto& [status, count] : api_.replies())
    page.value("status", std::to_string(status), count);
  status_->publish(page.text() + (term_ ? term_->metrics() : ""),
                   term_ ? term_->is_current() : elector_.is_in_touch());
}

}  // namespace accelsched::kube
