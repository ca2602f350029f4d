#include "api.hpp"

#include <memory>

#include <curl/curl.h>

#include "../json.hpp"

namespace accelsched::kube {

std::string Reply::summary() const {
  if (status == 0) return body;
  return std::to_string(status) + ' ' + text_at(Json::parse(body, nullptr, false), "message");
}

std::string url_escaped(std::string_view text) {
  const std::unique_ptr<char, void (*)(void*)> escaped{
      curl_easy_escape(nullptr, std::string(text).c_str(), static_cast<int>(text.size())),
      curl_free};
  if (!escaped) throw std::bad_alloc{};
  return escaped.get();
}

}  // namespace accelsched::kube
