#include "events.hpp"

#include <array>

namespace accelsched::io::log {

using namespace std::string_view_literals;
namespace calls = detail::calls;

/// In the order of `calls::Any`, and then those that are not one of its types.
constexpr std::array event_words{"decide"sv,
                                 "submit"sv,
                                 "cancel"sv,
                                 "started"sv,
                                 "finished"sv,
                                 "failed"sv,
                                 "member_failed"sv,
                                 "member_finished"sv,
                                 "trim"sv,
                                 "report_use"sv,
                                 "vacated"sv,
                                 "answer"sv,
                                 "add_node"sv,
                                 "resize_node"sv,
                                 "cordon"sv,
                                 "lose_node"sv,
                                 "fail_device"sv,
                                 "restore_device"sv,
                                 "set_queue"sv,
                                 "reserve"sv,
                                 "schedule_maintenance"sv,
                                 "cancel_reservation"sv,
                                 "add_framework"sv,
                                 "remove_framework"sv,
                                 "suppress"sv,
                                 "revive"sv,
                                 "declare"sv,
                                 "retract"sv,
                                 "accept"sv,
                                 "decline"sv,
                                 "uncordon"sv,
                                 "snapshot"sv};
static_assert(event_words.size() == std::variant_size_v<calls::Any> + 2);

inline constexpr std::array failure_words{"requeue"sv, "repair"sv, "give_up"sv, "carry_on"sv};
template <>
struct Form<OnFailure> : Choice<OnFailure, failure_words> {};

// References

template <class Tag>
struct Form<Handle<Tag>> {
  static void read(const Json& json, Handle<Tag>& id, const Names& names) {
    Name name;
    Form<Name>::read(json, name, names);
    names.find(name, id);
  }
  static Json write(Handle<Tag> id, const Names& names) {
    Name name = names.name_of(id);
    return Form<Name>::write(name, names);
  }
};

template <class Id>
void describe_place(Fields& field, Id& id, std::string_view owner, std::string_view position) {
  Place place = field.names().place_of(id);
  field.required(owner, place.owner);
  if constexpr (std::is_same_v<Id, OfferId>) field.required("node", place.node);
  field(position, place.position);
  if (field.reads()) field.names().find(place, id);
}

void describe(Fields& field, AllocationId& it) { describe_place(field, it, "job", "member"); }
void describe(Fields& field, ReclaimId& it) { describe_place(field, it, "job", "reclaim"); }
void describe(Fields& field, OfferId& it) { describe_place(field, it, "framework", "offer"); }

void describe(Fields& field, RunId& it) {
  field.required("job", it.job);
  const std::uint32_t current = field.names().attempt_of(it.job);
  if (field.reads()) it.attempt = current;
  if (field.reads() || it.attempt != current) field.always("attempt", it.attempt);
}

// Arguments

void describe(Fields& field, JobTerms& it) {
  field("queue", it.queue);
  field("priority", it.priority);
  field("limit", it.limit);
  field("not_before", it.not_before);
  field("on_failure", it.on_failure);
  field("max_retries", it.max_retries);
  field("preemptible", it.preemptible);
  field("min_run_time", it.min_run_time);
  field("grace", it.grace);
  field("checkpoint_interval", it.checkpoint_interval);
  field("best_effort", it.best_effort);
  field("lends", it.lends);
  field("key", it.key);
}

void describe(Fields& field, DeviceUse& it) {
  field.required("device", it.device);
  field.required("share", it.share);
}

void describe(Fields& field, OfferedTask& it) {
  field.include(it.firm);
  field("revocable", it.revocable);
  field.include(it.terms);
}

/// The calls that only name their subject.
template <class Call>
void describe_subject(Fields& field, Call& it) {
  if constexpr (requires { it.job; }) field.required("job", it.job);
  if constexpr (requires { it.node; }) field.required("node", it.node);
  if constexpr (requires { it.framework; }) field.required("framework", it.framework);
  if constexpr (requires { it.reservation; }) field.required("reservation", it.reservation);
  if constexpr (requires { it.run; }) field.include(it.run);
  if constexpr (requires { it.member; }) field.include(it.member);
  if constexpr (requires { it.reclaim; }) field.include(it.reclaim);
  if constexpr (requires { it.offer; }) field.include(it.offer);
}

void describe_rest(Fields& /*field*/, auto& /*it*/) {}

void describe_rest(Fields& field, calls::Submit& it) {
  field.include(it.gang);
  field.include(it.terms);
}

void describe_rest(Fields& field, calls::Trim& it) { field.include(it.kept); }

void describe_rest(Fields& field, calls::ReportUse& it) {
  field("use", it.sample.resources);
  field("devices", it.sample.devices);
}

void describe_rest(Fields& field, calls::AnswerReclaim& it) {
  field.required("accepts", it.accepts);
}

void describe_rest(Fields& field, calls::AddNode& it) {
  field.required("node", it.spec.name);
  field.include(it.spec);
}

void describe_rest(Fields& field, calls::ResizeNode& it) {
  field.include(it.spec);
  it.spec.name = field.names().name_of(it.node).value_or("");
}

void describe_rest(Fields& field, calls::FailDevice& it) { field.required("device", it.device); }
void describe_rest(Fields& field, calls::RestoreDevice& it) { field.required("device", it.device); }

void describe_rest(Fields& field, calls::SetQueue& it) {
  field.required("queue", it.spec.name);
  field("weight", it.spec.weight);
  field("guarantee", it.spec.guarantee);
  field("limit", it.spec.limit);
  field("borrows", it.spec.borrows);
  field("lends", it.spec.lends);
}

void describe_rest(Fields& field, calls::Reserve& it) {
  field("name", it.spec.name);
  field("queue", it.spec.queue);
  field("nodes", it.spec.nodes);
  field("count", it.spec.count);
  field("each", it.spec.each);
  field("start", it.spec.start);
  field("end", it.spec.end);
  field("evicts", it.spec.evicts);
  field("lends", it.spec.lends);
}

void describe_rest(Fields& field, calls::ScheduleMaintenance& it) {
  field("name", it.window.name);
  field.required("nodes", it.window.nodes);
  field.required("start", it.window.start);
  field("end", it.window.end);
  field("enforced", it.window.enforced);
}

void describe_rest(Fields& field, calls::AddFramework& it) {
  field.required("framework", it.spec.queue);
  field("min_offer", it.spec.min_offer);
  field("wants_devices", it.spec.wants_devices);
  field("accepts_revocable", it.spec.accepts_revocable);
}

void describe_rest(Fields& field, calls::Declare& it) {
  field.include(it.largest);
  field("priority", it.priority);
}

void describe_rest(Fields& field, calls::Accept& it) {
  field.required("tasks", it.tasks);
  field("refuse_for", it.refuse_for);
}

void describe_rest(Fields& field, calls::Decline& it) { field("refuse_for", it.refuse_for); }

template <class Call>
struct Arguments {
  Call call{};
};

template <class Call>
void describe(Fields& field, Arguments<Call>& it) {
  describe_subject(field, it.call);
  describe_rest(field, it.call);
}

namespace {

void describe_arguments(Fields& field, calls::Any& any) {
  std::visit(
      [&](auto& call) {
        Arguments<std::decay_t<decltype(call)>> arguments{std::move(call)};
        field.include(arguments);
        call = std::move(arguments.call);
      },
      any);
}

/// What is not set is not written.
void describe_notes(Fields& field, std::string_view event, Notes& it) {
  const auto note = [&](std::string_view key, auto& value) {
    if (field.reads() || value) field.always(key, value);
  };
  Name name = it.names.empty() ? Name{} : it.names.front();
  if (event == "submit") field.required("job", name.emplace(name.value_or("")));
  if (event == "reserve" || event == "schedule_maintenance") note("reservation", name);
  if (field.reads() && name) it.names = {*name};
  if (event == "accept") field.always("jobs", it.names);
  if (event == "submit" || event == "accept") note("runs_for", it.runs_for);
  if (event == "add_node") note("count", it.count);
  if (event != "decide") return;
  note("decisions", it.decisions);
  note("next_call", it.next_call);
}

template <std::size_t... Index>
calls::Any blank_call(std::size_t index, std::index_sequence<Index...> /*all*/) {
  calls::Any call;
  ((index == Index ? static_cast<void>(call.emplace<Index>()) : void()), ...);
  return call;
}

}  // namespace

Event read_event(const Json& line, const Names& names) {
  Fields field{names, line};
  Event event;
  std::string word;
  std::size_t index = 0;
  field("at", event.notes.at);
  field.required("event", word);
  within("event", [&] { index = position_among(scalar(word), event_words); });
  event.name = event_words[index];
  if (event.notes.at) detail::expect_valid(*event.notes.at, "the time");
  if (word == "snapshot") {
    field.required("hex", event.snapshot);
    event.snapshot = from_hex(event.snapshot);
  } else {
    event.call = blank_call(index, std::make_index_sequence<std::variant_size_v<calls::Any>>{});
    if (word.ends_with("cordon")) event.call = calls::SetCordoned{.cordoned = word == "cordon"};
    describe_notes(field, word, event.notes);
    describe_arguments(field, *event.call);
  }
  field.expect_no_others();
  return event;
}

Json write_arguments(calls::Any call, const Names& names) {
  Fields field{names};
  describe_arguments(field, call);
  return field.take();
}

Json write_event(const calls::Any& call, Json arguments, Notes notes) {
  const auto* cordon = std::get_if<calls::SetCordoned>(&call);
  std::string word{cordon != nullptr && !cordon->cordoned ? "uncordon" : event_words[call.index()]};
  const Names none;
  Fields field{none};
  if (notes.at) field("at", notes.at);
  field("event", word);
  describe_notes(field, word, notes);
  Json line = field.take();
  std::move(arguments.parts.begin(), arguments.parts.end(), std::back_inserter(line.parts));
  return line;
}

Json write_snapshot_event(std::string_view bytes) {
  Json line{Json::Kind::object};
  line.add("event", {Json::Kind::text, "snapshot"});
  line.add("hex", scalar(to_hex(bytes)));
  return line;
}

}  // namespace accelsched::io::log
