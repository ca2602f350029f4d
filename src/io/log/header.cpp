#include "../description/options.hpp"
#include "header_json.hpp"
#include "values.hpp"

namespace accelsched::io::log {
namespace {

constexpr std::string_view format_name = "accelsched log";
constexpr std::uint64_t log_version = 1;

void map_format_and_version(RecordMapper& mapper) {
  std::string format{format_name};
  std::uint64_t version = log_version;
  mapper.required("format", format);
  if (format != format_name) throw InvalidInput(cited(format) + " is not 'accelsched log'");
  mapper.required("version", version);
  if (version == 0 || version > log_version) {
    throw InvalidInput("the log is of version " + std::to_string(version) +
                       ", and this release reads version " + std::to_string(log_version));
  }
}

}  // namespace

void map_fields(RecordMapper& mapper, LendingSettings& lending) {
  mapper.optional("estimator", lending.estimator);
  if (lending.estimator == "fixed") map_fields(mapper, lending.fixed);
  if (lending.estimator == "measuring") map_fields(mapper, lending.measuring);
  mapper.optional("controller", lending.controller);
  mapper.flatten(lending.options);
}

void map_fields(RecordMapper& mapper, Header& header) {
  map_format_and_version(mapper);  // first, since a later version may have any other fields
  mapper.optional("auto_decide", header.auto_decide);
  mapper.always("order", header.order);
  if (header.order == "fair") mapper.flatten(header.sharing);
  mapper.always("policy", header.policy);
  mapper.always("backfill", header.backfill);
  mapper.optional("backfill_depth", header.backfill_depth);
  mapper.optional("backfill_reservations", header.backfill_reservations);
  mapper.optional("backfill_trials", header.backfill_trials);
  mapper.optional("backfill_trial_period", header.backfill_trial_period);
  mapper.optional("defrag", header.defrag);
  mapper.optional("lending", header.lending);
  mapper.flatten(header.options);
}

Header header_from(const Json& line) {
  if (!is_header(line))
    throw InvalidInput(R"(a log begins with {"format": "accelsched log", "version": 1})");
  Header header;
  const auto has = [&](const char* key) { return line.contains(key); };
  header.is_recorded = has("auto_decide") && line["auto_decide"] == false && has("order") &&
                       has("policy") && has("backfill");
  JsonForm<Header>::read(header.is_recorded ? line : with_composed_text(line), header, {});
  return header;
}

Header read_header(std::string_view line) { return header_from(parse_json(line)); }

std::string header_line(Header header) { return to_line(JsonForm<Header>::write(header, {})); }

}  // namespace accelsched::io::log
