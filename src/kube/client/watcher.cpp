#include "watcher.hpp"

#include <algorithm>

#include "../log.hpp"

namespace accelsched::kube {

using namespace std::chrono_literals;

void Watcher::tick(Time now) {
  now_ = now;
  // A watch that has not been refused within this time has caught up.
  if (is_calling_ && !version_.empty() && now >= watch_began_ + 500ms) {
    is_current_ = true;
    failures_ = 0;
  }
  if (is_calling_ || now < next_call_) return;
  is_calling_ = true;
  version_.empty() ? list() : watch();
}

void Watcher::list() {
  const std::string page = next_page_.empty() ? "" : "&continue=" + url_escaped(next_page_);
  api_.send({.path = source_.path + "limit=500" + page, .is_urgent = true, .timeout = 60s},
            [this](const Reply& reply) { take_page(reply); });
}

void Watcher::take_page(const Reply& reply) {
  is_calling_ = false;
  const Json page = reply.is_good() ? Json::parse(reply.body, nullptr, false) : Json{};
  next_page_ = text_at(page, "metadata", "continue");
  if (reply.status == 404 && source_.is_optional) {
    next_call_ = now_ + 30s;
    return forget_unlisted();
  }
  if (text_at(page, "metadata", "resourceVersion").empty()) {
    listed_.clear();
    return note_failure(reply);
  }
  for (const Json& object : at(page, "items")) {
    const std::string key = source_.key_of(object);
    keys_.insert(key);
    listed_.insert(key);
    source_.on_change(key, &object);
  }
  if (!next_page_.empty()) return;
  version_ = text_at(page, "metadata", "resourceVersion");
  forget_unlisted();
}

void Watcher::forget_unlisted() {
  for (const std::string& key : keys_) {
    if (!listed_.contains(key)) source_.on_change(key, nullptr);
  }
  keys_ = std::exchange(listed_, {});
  is_current_ = true;
}

void Watcher::watch() {
  watch_began_ = now_;
  api_.send({.path = source_.path +
                     "watch=1&allowWatchBookmarks=true&timeoutSeconds=240&resourceVersion=" +
                     url_escaped(version_),
             .is_urgent = true,
             .timeout = 270s,
             .on_line = [this](std::string_view line) { take_event(line); }},
            [this](const Reply& reply) {
              is_calling_ = false;
              // The server has forgotten the version, or has yet to reach it, or lacks the kind.
              if (reply.status == 410 || reply.status == 504 || reply.status == 404)
                version_.clear();
              if (!reply.is_good()) return note_failure(reply);
              next_call_ = watch_began_ + 1s;
            });
}

void Watcher::take_event(std::string_view line) {
  if (version_.empty()) return;
  const Json event = Json::parse(line, nullptr, false);
  const std::string& type = text_at(event, "type");
  const Json& object = at(event, "object");
  version_ = type == "ERROR" ? "" : text_at(object, "metadata", "resourceVersion");
  if (version_.empty()) {
    is_current_ = false;
    return log("listing " + source_.path.substr(0, source_.path.find('?')) +
               " again: " + text_at(object, "message"));
  }
  if (type == "BOOKMARK") return;
  const std::string key = source_.key_of(object);
  type == "DELETED" ? static_cast<void>(keys_.erase(key)) : static_cast<void>(keys_.insert(key));
  source_.on_change(key, type == "DELETED" ? nullptr : &object);
}

void Watcher::note_failure(const Reply& reply) {
  is_current_ = false;
  if (failures_ % 16 == 0)
    log("cannot follow " + source_.path.substr(0, source_.path.find('?')) + ": " + reply.summary());
  next_call_ = now_ + 250ms * (1U << std::min(failures_++, 4U));
}

}  // namespace accelsched::kube
