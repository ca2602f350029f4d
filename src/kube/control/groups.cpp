#include "groups.hpp"

#include <algorithm>
#include <tuple>

#include <fmt/format.h>

#include "../log.hpp"

namespace accelsched::kube {
namespace {

using namespace std::chrono_literals;

/// Most pods start at once, and need no Event.
constexpr Duration first_explanation = 500ms;
constexpr Duration longest_silence = 5min;
/// `Scheduler::why` may look at every node.
constexpr int explanations_per_round = 4;

/// Creation times are whole seconds. Versions are decimal numbers that grow, and break the ties.
auto arrival_of(const Pod& pod) {
  return std::tuple{pod.wishes->created, pod.version.size(), pod.version};
}

}  // namespace

void Groups::follow_pod(const std::string& uid) {
  const Pod* pod = parts_.site.mirror.pod(uid);
  const Run* run = parts_.runs.of_pod(uid);
  const std::string name = pod == nullptr   ? ""
                           : run != nullptr ? run->group
                           : pod->wishes    ? pod->wishes->group
                                            : "";
  if (const auto old = group_of_pod_.extract(uid)) {
    groups_.at(old.mapped()).pods.erase(uid);
    changed_.insert(old.mapped());
  }
  if (name.empty()) return;
  group_of_pod_[uid] = name;
  groups_[name].pods.insert(uid);
  changed_.insert(name);
}

void Groups::reconsider(const std::string& group) {
  if (groups_.contains(group)) changed_.insert(group);
}

void Groups::reconsider_all() {
  for (const auto& entry : to_explain_) changed_.insert(entry.second);
}

void Groups::reconsider_held_up() {
  for (const auto& entry : to_explain_) {
    if (!groups_.at(entry.second).obstacles.empty()) changed_.insert(entry.second);
  }
}

void Groups::submit() {
  using Arrival = decltype(arrival_of(Pod{}));
  std::vector<std::pair<Arrival, std::string>> line;
  for (const std::string& name : std::exchange(changed_, {})) {
    Arrival last{};
    for (const std::string& uid : groups_.at(name).pods) {
      if (const Pod& pod = *parts_.site.mirror.pod(uid); pod.is_gated)
        last = std::max(last, arrival_of(pod));
    }
    line.emplace_back(last, name);
  }
  std::ranges::sort(line);
  for (const auto& [arrival, name] : line) {
    plan(name, groups_.at(name));
    if (groups_.at(name).pods.empty()) groups_.erase(name);
  }
}

void Groups::plan(const std::string& name, Group& group) {
  std::map<std::string, Ticket> old = std::exchange(group.tickets, {});
  const std::size_t were_waiting = std::exchange(group.waiting, 0);
  const std::size_t were_held_up = std::exchange(group.obstacles, {}).size();
  const Roll roll = call_roll(group);
  waiting_pods_ = waiting_pods_ - were_waiting + group.waiting;
  const std::span<const Applicant> ready = roll.ready;
  const auto hold_up = [&](std::span<const Applicant> pods, Topic topic,
                           const std::string& message) {
    for (const Applicant& each : pods) group.obstacles[each.pod->uid] = {topic, message};
  };
  try {
    const std::size_t missing = ready.empty() ? 0 : missing_from(roll);
    if (missing == 0) {
      for (const Applicant& each : ready) issue(name, each.pod->uid, {&each, 1}, roll, old);
    } else if (ready.size() < missing) {
      const std::size_t size = *size_of(*ready.front().pod->wishes);
      hold_up(ready, topic::waiting,
              fmt::format("its group has {} of its {} pods", size - missing + ready.size(), size));
    } else {
      issue(name, "", ready.first(missing), roll, old);
      hold_up(ready.subspan(missing), topic::waiting,
              fmt::format("{} other pods of its group go first", missing));
    }
  } catch (const InvalidInput& error) {
    hold_up(ready, topic::invalid, error.what());
  }
  for (const auto& entry : old) {
    parts_.site.report().cancel(parts_.site.now, entry.second.job);
    group_of_job_.erase(entry.second.job);
  }
  const bool has_news = group.waiting != were_waiting || group.obstacles.size() != were_held_up;
  const bool is_explained_soon =
      group.explain_at && *group.explain_at <= parts_.site.now + first_explanation;
  if (group.waiting == 0 || (has_news && !is_explained_soon)) {
    group.explain_period = first_explanation;
    explain_later(name, group);
  }
}

Groups::Roll Groups::call_roll(Group& group) {
  Roll roll;
  for (const std::string& uid : group.pods) {
    const Pod& pod = *parts_.site.mirror.pod(uid);
    const Run* run = parts_.runs.of_pod(uid);
    roll.succeeded += pod.has_succeeded ? 1 : 0;
    if (!pod.is_alive()) continue;
    if (run != nullptr && run->stopping.empty()) roll.peers.push_back(&run->seats.at(uid));
    if (run == nullptr && pod.is_gated) admit(pod, group, roll);
  }
  std::ranges::sort(roll.ready, {}, [](const Applicant& it) {
    const Pod& pod = *it.pod;
    return std::tuple{pod.wishes->index, pod.name.size(), std::string_view{pod.name}};
  });
  return roll;
}

void Groups::admit(const Pod& pod, Group& group, Roll& roll) {
  ++group.waiting;
  try {
    if (!pod.fault.empty()) throw InvalidInput(pod.fault);
    Applicant applicant{&pod, parts_.queues.path_for(pod),
                        needs_of_claims(pod, parts_.site.mirror)};
    std::string delay = applicant.claims.delay;
    if (!pod.other_gate.empty()) delay = "it also has the gate " + pod.other_gate;
    if (!size_of(*pod.wishes))
      delay =
          "its group has no size: neither the annotation accelsched/group-size, nor a PodGroup or "
          "an indexed Job";
    delay.empty() ? roll.ready.push_back(std::move(applicant))
                  : static_cast<void>(group.obstacles[pod.uid] = {topic::waiting, delay});
  } catch (const InvalidInput& error) {
    group.obstacles[pod.uid] = {topic::invalid, error.what()};
  }
}

std::optional<std::size_t> Groups::size_of(const Wishes& pod) const {
  const Mirror& mirror = parts_.site.mirror;
  if (pod.group_size) return pod.group_size;
  const std::size_t* size = pod.pod_group.empty()
                                ? Mirror::find(mirror.job_sizes, pod.indexed_job)
                                : Mirror::find(mirror.pod_group_sizes, pod.pod_group);
  return size != nullptr ? std::optional{*size} : std::nullopt;
}

/// How many pods must start together for the group to have its size.
std::size_t Groups::missing_from(const Roll& roll) const {
  const Wishes& first = *roll.ready.front().pod->wishes;
  const std::size_t size = *size_of(first);
  for (const Applicant& each : roll.ready) {
    if (const std::size_t other = *size_of(*each.pod->wishes); other != size)
      throw InvalidInput(fmt::format("its group's pods give two sizes: {} and {}",
                                     std::min(size, other), std::max(size, other)));
  }
  // With no pod alive, the succeeded ones are of an earlier use of the name. A Job's size has left
  // them out.
  const bool is_job = !first.group_size && first.pod_group.empty();
  const std::size_t present =
      roll.peers.size() + (roll.peers.empty() || is_job ? 0 : roll.succeeded);
  return size - std::min(size, present);
}

/// A job that still asks for the same keeps its place in line.
void Groups::issue(const std::string& name, const std::string& key, std::span<const Applicant> pods,
                   const Roll& roll, std::map<std::string, Ticket>& old) {
  Ticket ticket{demand_of(pods, roll.peers, {parts_.site, parts_.nodes, parts_.setbacks})};
  Demand& demand = ticket.demand;
  const auto before = old.find(key);
  if (before != old.end()) demand.terms.key = before->second.demand.terms.key;
  if (before != old.end() && before->second.demand.gang == demand.gang &&
      before->second.demand.terms == demand.terms) {
    ticket.job = before->second.job;
    old.erase(before);
  } else {
    demand.terms.key = fmt::format("{}#{}", name, ++serial_);
    Site& site = parts_.site;
    ticket.job = pods.size() == 1 && demand.gang == gang_of(1, demand.gang.roles[0].request)
                     ? site.report().submit(site.now, demand.gang.roles[0].request, demand.terms)
                     : site.report().submit_gang(site.now, demand.gang, demand.terms);
    group_of_job_[ticket.job] = name;
  }
  groups_.at(name).tickets[key] = std::move(ticket);
}

std::optional<Run> Groups::take_start(const Start& start) {
  const auto name = group_of_job_.extract(start.run.job);
  if (!name) return std::nullopt;
  auto& tickets = groups_.at(name.mapped()).tickets;
  const auto ticket = tickets.extract(
      std::ranges::find(tickets, start.run.job, [](const auto& it) { return it.second.job; }));
  const Demand& demand = ticket.mapped().demand;
  const Time now = parts_.site.now;
  changed_.insert(name.mapped());
  return Run{.name = fmt::format("{}@{}", demand.terms.key, now.time_since_epoch().count()),
             .group = name.mapped(),
             .seats = seats_for(demand, start, parts_.site),
             .terms = demand.terms,
             .since = now,
             .job = start.run.job,
             .is_on_trial = start.on_trial};
}

std::vector<Run*> Groups::runs_that_fall_with(const Run& run) {
  const Group* group = Mirror::find(groups_, run.group);
  if (group == nullptr) return {};
  std::vector<Run*> others;
  std::size_t left = 0;
  for (const std::string& uid : group->pods) {
    Run* other = parts_.runs.of_pod(uid);
    if (other == nullptr || other == &run || !other->stopping.empty() ||
        !parts_.site.mirror.pod(uid)->is_alive())
      continue;
    ++left;
    if (std::ranges::count(others, other) == 0) others.push_back(other);
  }
  if (left >= size_of(*run.seats.begin()->second.wishes).value_or(1)) others.clear();
  return others;
}

std::string Groups::name_of(JobId job) const {
  const auto found = group_of_job_.find(job);
  return found != group_of_job_.end() ? found->second : "";
}

void Groups::explain_later(const std::string& name, Group& group) {
  if (group.explain_at) to_explain_.erase({*std::exchange(group.explain_at, std::nullopt), name});
  if (group.waiting == 0) return;
  group.explain_at = parts_.site.now + group.explain_period;
  group.explain_period = std::min(2 * group.explain_period, longest_silence);
  to_explain_.emplace(*group.explain_at, name);
}

void Groups::explain() {
  const Mirror& mirror = parts_.site.mirror;
  for (int count = 0; count < explanations_per_round; ++count) {
    if (to_explain_.empty() || to_explain_.begin()->first > parts_.site.now ||
        parts_.reporter.is_behind())
      return;
    const std::string name = to_explain_.begin()->second;
    Group& group = groups_.at(name);
    for (const auto& [uid, obstacle] : group.obstacles)
      parts_.reporter.say(*mirror.pod(uid), obstacle.topic, obstacle.message);
    for (const auto& entry : group.tickets) {
      const std::string reason = reason_for(entry.second);
      for (const Demand::Entry& each : entry.second.demand.pods)
        parts_.reporter.say(*mirror.pod(each.uid), topic::waiting, reason);
    }
    explain_later(name, group);
  }
}

std::string Groups::reason_for(const Ticket& ticket) {
  const Demand& demand = ticket.demand;
  Wait wait = parts_.site.why(ticket.job).value_or(Wait{});
  const std::optional<Time> start = std::exchange(wait.estimated_start, std::nullopt);
  std::string text = "in queue " + demand.terms.queue;
  if (demand.pods.size() > 1) text += fmt::format(", as a gang of {}", demand.pods.size());
  text += ": " + (wait.reason == Wait::Reason::not_before && demand.terms.not_before
                      ? "its earlier pods could not be bound, so it pauses until " +
                            timestamp(*demand.terms.not_before)
                      : to_string(wait));
  if (const auto other = wait.behind ? wait.behind : wait.held_for;
      other && !name_of(*other).empty())
    text += ", " + name_of(*other);
  return start > parts_.site.now + 1s ? text + "; expected to start by " + timestamp(*start) : text;
}

}  // namespace accelsched::kube
