#include "header.hpp"

#include "names.hpp"
#include "requests.hpp"

namespace accelsched::io::log {

constexpr std::string_view title = "accelsched log";
constexpr std::uint64_t version = 1;

void describe(Fields& field, Preemption& it) {
  field("for_priority", it.for_priority);
  field("for_guarantees", it.for_guarantees);
  field("min_run_time", it.min_run_time);
}

void describe(Fields& field, OfferOptions& it) {
  field("timeout", it.timeout);
  field("kept_per_idle_device", it.kept_per_idle_device);
}

void describe(Fields& field, DisruptionBudget& it) {
  field("max_draining_nodes", it.max_draining_nodes);
  field("max_stops_per_job", it.max_stops_per_job);
  field("lost_hours_per_day", it.lost_hours_per_day);
}

void describe(Fields& field, LendingSettings& it) {
  field("estimator", it.estimator);
  if (it.estimator == "fixed") field("slack_fraction", it.fixed.slack_fraction);
  if (it.estimator == "measuring") {
    field("margin", it.measuring.margin);
    field("warm_up", it.measuring.warm_up);
  }
  field("controller", it.controller);
  field("resources", it.rest.resources);
  field("history", it.rest.history);
}

void describe(Fields& field, Header& it) {
  // These come first, since a later version may have any other fields.
  std::string its_title{title};
  std::uint64_t its_version = version;
  field.required("format", its_title);
  if (its_title != title) throw InvalidInput(cited(its_title) + " is not 'accelsched log'");
  field.required("version", its_version);
  if (its_version == 0 || its_version > version) {
    throw InvalidInput("the log is of version " + std::to_string(its_version) +
                       ", and this release reads version " + std::to_string(version));
  }

  field("auto_decide", it.auto_decide);
  field.always("order", it.order);
  if (it.order == "fair") {
    if (field.reads() || it.sharing.half_life) field("half_life", it.sharing.half_life);
    if (field.reads() || it.sharing.history_weight != 1)
      field("history_weight", it.sharing.history_weight);
  }
  field.always("policy", it.policy);
  field.always("backfill", it.backfill);
  field("backfill_depth", it.backfill_depth);
  field("backfill_reservations", it.backfill_reservations);
  field("defrag", it.defrag);
  field("lending", it.lending);
  field("preemption", it.rest.preemption);
  field("levels", it.rest.levels);
  field("grace", it.rest.grace);
  field("enforce_limits", it.rest.enforce_limits);
  field("start_timeout", it.rest.start_timeout);
  field("repair_timeout", it.rest.repair_timeout);
  field("enforce_quota_changes", it.rest.enforce_quota_changes);
  field("offers", it.rest.offers);
  field("disruption", it.rest.disruption);
}

Header read_header(const Json& line) {
  if (!is_header(line))
    throw InvalidInput(R"(a log begins with {"format": "accelsched log", "version": 1})");
  Header header;
  Form<Header>::read(line, header, {});
  return header;
}

Json write_header(Header header) { return Form<Header>::write(header, {}); }

}  // namespace accelsched::io::log
