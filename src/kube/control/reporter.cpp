#include "reporter.hpp"

#include <algorithm>

#include <boost/algorithm/string/case_conv.hpp>

#include "../log.hpp"

namespace accelsched::kube {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t letters_per_second = 25;
constexpr std::size_t max_message_length = 1000;
/// The API server drops an Event after an hour.
constexpr Duration refresh_period = 30min;

}  // namespace

void Reporter::say(const Pod& pod, Topic topic, std::string message) {
  message.resize(std::min(message.size(), max_message_length));
  Said& said = said_[pod.uid][topic.reason];
  if (said.message == message && site_.now < said.last + refresh_period) return;
  said = {message, said.count == 0 ? site_.now : said.first, site_.now, said.count + 1};
  if (site_.settings.is_dry_run) return log(pod.full_name() + ": " + topic.reason + ": " + message);
  const std::string name = pod.uid + '.' + boost::to_lower_copy(std::string(topic.reason));
  Letter letter{pod.uid,
                topic,
                "/api/v1/namespaces/" + pod.space + "/events/" + name,
                {{"apiVersion", "v1"},
                 {"kind", "Event"},
                 {"metadata", {{"name", name}, {"namespace", pod.space}}},
                 {"involvedObject",
                  {{"apiVersion", "v1"},
                   {"kind", "Pod"},
                   {"namespace", pod.space},
                   {"name", pod.name},
                   {"uid", pod.uid}}},
                 {"source", {{"component", "accelsched"}}},
                 {"type", topic.is_warning ? "Warning" : "Normal"},
                 {"reason", topic.reason},
                 {"message", std::move(message)},
                 {"firstTimestamp", timestamp(said.first)},
                 {"lastTimestamp", timestamp(said.last)},
                 {"count", said.count}}};
  outbox_.push_back(std::move(letter));
}

bool Reporter::is_behind() const { return outbox_.size() >= letters_per_second; }

void Reporter::step() {
  next_letter_ = std::max(next_letter_, site_.now - 1s);
  for (; !outbox_.empty() && site_.now >= next_letter_; outbox_.pop_front()) {
    const Letter& letter = outbox_.front();
    const Pod* pod = site_.mirror.pod(letter.uid);
    const bool is_outdated = text_at(letter.event, "reason") == topic::waiting.reason &&
                             (pod == nullptr || !pod->is_gated);
    if (!is_outdated) send(letter);
  }
}

void Reporter::send(const Letter& letter) {
  next_letter_ += Duration{1s} / static_cast<int>(letters_per_second);
  api_.send({"PATCH", letter.path + "?fieldManager=accelsched-kube&force=true",
             as_text(letter.event), "application/apply-patch+yaml"},
            [this, uid = letter.uid, reason = letter.topic.reason](const Reply& reply) {
              const bool is_news = std::exchange(last_status_, reply.status) != reply.status;
              if (reply.is_good()) return;
              if (is_news) log("cannot write an Event: " + reply.summary());
              if (said_.contains(uid)) said_[uid][reason].message.clear();
            });
}

}  // namespace accelsched::kube
