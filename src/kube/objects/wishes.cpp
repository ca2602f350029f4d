// A pod's labels and annotations: ours, and those that users write for other schedulers.

#include <algorithm>
#include <charconv>

#include <boost/algorithm/string.hpp>

#include <accelsched/io/kubernetes.hpp>

#include "pod.hpp"

namespace accelsched::kube {
namespace {

using Keys = std::initializer_list<std::string_view>;

std::optional<std::uint64_t> whole_in(std::string_view text) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional{value}
                                                                  : std::nullopt;
}

/// Seconds, or as Go writes it: `1h30m`.
std::optional<Duration> duration_in(std::string_view text) {
  constexpr std::uint64_t most = 1'000'000'000;
  std::uint64_t seconds = 0;
  while (!text.empty() && seconds <= most) {
    const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
    const auto count = whole_in(text.substr(0, digits));
    const std::size_t unit = digits < text.size() ? std::string_view{"smhd"}.find(text[digits]) : 0;
    if (!count || *count > most || unit == std::string_view::npos) return std::nullopt;
    seconds += *count * std::array<std::uint64_t, 4>{1, 60, 3600, 86'400}.at(unit);
    text.remove_prefix(std::min(digits + 1, text.size()));
  }
  return seconds > 0 && seconds <= most ? std::optional{Duration{std::chrono::seconds{seconds}}}
                                        : std::nullopt;
}

/// Each setting may be a label or an annotation, and the first of its keys that is there counts.
class Marks {
 public:
  explicit Marks(const Json& metadata)
      : labels_(at(metadata, "labels")), annotations_(at(metadata, "annotations")) {}

  [[nodiscard]] std::string text(Keys keys) const { return find(keys).second; }

  template <class Read>
  [[nodiscard]] std::invoke_result_t<Read, std::string> value(Keys keys, const char* form,
                                                              Read read) const {
    const auto [key, given] = find(keys);
    if (given.empty()) return std::nullopt;
    if (auto result = read(given)) return result;
    throw InvalidInput(std::string(key) + " is '" + given.substr(0, 64) + "', which is not " +
                       form);
  }

  [[nodiscard]] std::optional<std::size_t> count(Keys keys) const {
    return value(keys, "a whole number from 1 to a million", [](const std::string& given) {
      const auto number = whole_in(given);
      return number > 0U && number <= max_gang_size ? number : std::nullopt;
    });
  }

  [[nodiscard]] std::optional<bool> flag(Keys keys) const {
    return value(keys, "true or false", [](const std::string& given) {
      const bool is_true = boost::iequals(given, "true");
      return is_true || boost::iequals(given, "false") ? std::optional{is_true} : std::nullopt;
    });
  }

  [[nodiscard]] std::string level(Keys keys) const {
    return text(keys) == "nvlink" ? std::string(io::nvlink_domain_key) : text(keys);
  }

 private:
  [[nodiscard]] std::pair<std::string_view, std::string> find(Keys keys) const {
    for (const std::string_view key : keys) {
      for (const Json* marks : {&labels_, &annotations_}) {
        if (!text_at(*marks, key).empty()) return {key, boost::trim_copy(text_at(*marks, key))};
      }
    }
    return {};
  }

  const Json& labels_;
  const Json& annotations_;
};

void read_group(const Json& metadata, const Marks& marks, Wishes& wishes) {
  const std::string space = text_at(metadata, "namespace") + '/';
  const std::string completion = marks.text({"batch.kubernetes.io/job-completion-index"});
  for (const Json& owner : at(metadata, "ownerReferences")) {
    if (at(owner, "controller") != true) continue;
    wishes.owner = text_at(owner, "uid");
    if (text_at(owner, "kind") == "Job" && !completion.empty())
      wishes.indexed_job = space + text_at(owner, "name");
  }
  const std::string pod_group = marks.text({"scheduling.x-k8s.io/pod-group"});
  if (!pod_group.empty()) wishes.pod_group = space + pod_group;
  const std::string name =
      marks.text({"accelsched/group", "kueue.x-k8s.io/pod-group-name",
                  "scheduling.x-k8s.io/pod-group", "pod-group.scheduling.sigs.k8s.io/name"});
  const bool is_alone = name.empty() && wishes.indexed_job.empty();
  wishes.group = is_alone       ? space + "pod/" + text_at(metadata, "name")
                 : name.empty() ? wishes.indexed_job
                                : space + name;
  wishes.index = whole_in(
      marks.text({"accelsched/index", "batch.kubernetes.io/job-completion-index",
                  "training.kubeflow.org/replica-index", "leaderworkerset.sigs.k8s.io/worker-index",
                  "apps.kubernetes.io/pod-index"}));
  wishes.group_size = marks.count({"accelsched/group-size", "kueue.x-k8s.io/pod-group-total-count",
                                   "pod-group.scheduling.sigs.k8s.io/min-available"});
  if (is_alone && wishes.group_size > 1U)
    throw InvalidInput("it has a group's size, and no label accelsched/group");
  if (is_alone) wishes.group_size = 1;
}

void read_terms(const Json& spec, const Marks& marks, Wishes& wishes) {
  wishes.queue = marks.text({"accelsched/queue", "kueue.x-k8s.io/queue-name"});
  JobTerms& terms = wishes.terms;
  terms.priority = static_cast<std::int32_t>(number_or(at(spec, "priority"), 0));
  terms.may_preempt = text_at(spec, "preemptionPolicy") != "Never";
  terms.preemptible = false;  // until its annotation has been understood
  terms.preemptible = marks.flag({"accelsched/preemptible"}).value_or(true);
  terms.limit = marks.value({"accelsched/limit", "kueue.x-k8s.io/max-exec-time-seconds"},
                            "a time such as 90m", duration_in);
  if (!terms.limit)
    terms.limit = duration_in(std::to_string(number_or(at(spec, "activeDeadlineSeconds"), 0)));
  wishes.accepts_trial = marks.flag({"accelsched/trial"}).value_or(false);
}

void read_topology(const Marks& marks, Wishes& wishes) {
  wishes.required_level =
      marks.level({"accelsched/required-topology", "kueue.x-k8s.io/podset-required-topology"});
  wishes.preferred_level =
      marks.level({"accelsched/preferred-topology", "kueue.x-k8s.io/podset-preferred-topology"});
  wishes.segment = {marks.count({"accelsched/segment-size"}).value_or(0),
                    marks.level({"accelsched/segment-topology"})};
  if ((wishes.segment.size == 0) != wishes.segment.level.empty())
    throw InvalidInput("accelsched/segment-size and accelsched/segment-topology go together");
}

void read_gpu_wishes(const Marks& marks, Wishes& wishes) {
  const std::string models = marks.text({"accelsched/gpu-model"});
  if (!models.empty())
    boost::split(wishes.gpu_models, models, boost::is_any_of(",| "), boost::token_compress_on);
  const std::string size = marks.text({"accelsched/min-gpu-memory"});
  if (!size.empty())
    wishes.min_gpu_memory = Bytes{io::parse_kubernetes_resource("memory", size).amount.units()};
}

void read_constraints(const Json& spec, Wishes& wishes) {
  for (const auto& entry : at(spec, "nodeSelector").items())
    wishes.node_rules.push_back(label(entry.key(), text_at(entry.value())));
  for (const Json& given : at(spec, "tolerations")) {
    const bool takes_any = text_at(given, "operator") == "Exists";
    wishes.tolerations.push_back(
        {text_at(given, "key"), text_at(given, "effect"),
         takes_any ? std::nullopt : std::optional{text_at(given, "value")}});
  }
  wishes.node_terms = at(spec, "affinity", "nodeAffinity",
                         "requiredDuringSchedulingIgnoredDuringExecution", "nodeSelectorTerms");
  std::vector<LabelSelector> terms;
  for (const Json& term : wishes.node_terms) {
    LabelSelector rules;
    for (const Json& expression : at(term, "matchExpressions"))
      rules.push_back(rule_from(expression));
    for (const Json& field : at(term, "matchFields"))
      rules.emplace_back(rule_from(field)).key = node_name_key;
    if (!rules.empty()) terms.push_back(std::move(rules));  // an empty term matches no node
  }
  if (terms.empty() && !wishes.node_terms.empty())
    throw InvalidInput("its node affinity has only empty terms, which match no node");
  if (terms.size() == 1)
    wishes.node_rules.insert(wishes.node_rules.end(), terms[0].begin(), terms[0].end());
  if (terms.size() > 1) wishes.node_rules.push_back(any_of(std::move(terms)));
}

}  // namespace

LabelRule rule_from(const Json& expression) {
  const std::string& test = text_at(expression, "operator");
  LabelRule rule{.key = text_at(expression, "key"),
                 .negated = test == "NotIn" || test == "DoesNotExist"};
  for (const Json& value : at(expression, "values")) rule.values.push_back(text_at(value));
  if (test == "In" || test == "Exists" || rule.negated) return rule;
  const std::string bound = rule.values.size() == 1 ? std::exchange(rule.values, {}).front() : "";
  const bool is_negative = bound.starts_with('-');
  const auto size = whole_in(bound.substr(is_negative ? 1 : 0));
  if ((test != "Gt" && test != "Lt") || !size)
    throw InvalidInput("the rule '" + test + "' on label " + rule.key + " is not understood");
  (test == "Gt" ? rule.above : rule.below) = static_cast<double>(*size) * (is_negative ? -1 : 1);
  return rule;
}

void read_wishes(const Json& object, Wishes& wishes) {
  const Json& metadata = at(object, "metadata");
  const Marks marks{metadata};
  wishes.created = text_at(metadata, "creationTimestamp");
  for (const auto& entry : at(metadata, "labels").items())
    wishes.labels.emplace(entry.key(), text_at(entry.value()));
  read_group(metadata, marks, wishes);
  read_terms(at(object, "spec"), marks, wishes);
  read_topology(marks, wishes);
  read_gpu_wishes(marks, wishes);
  read_constraints(at(object, "spec"), wishes);
}

}  // namespace accelsched::kube
