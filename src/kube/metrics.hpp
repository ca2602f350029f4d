#pragma once

#include <string>
#include <string_view>

#include <fmt/format.h>
#include <boost/algorithm/string/replace.hpp>

namespace accelsched::kube {

/// A page in Prometheus' text format. A value belongs to the metric that was last begun.
class Metrics {
 public:
  Metrics& gauge(std::string_view name, std::string_view help) {
    return begin(std::string(name), help, "gauge");
  }
  Metrics& counter(std::string_view name, std::string_view help) {
    return begin(std::string(name) + "_total", help, "counter");
  }

  void value(auto number) { text_ += fmt::format("{} {}\n", name_, number); }

  void value(std::string_view key, std::string label, auto number) {
    boost::replace_all(label, "\\", R"(\\)");
    boost::replace_all(label, "\"", R"(\")");
    boost::replace_all(label, "\n", R"(\n)");
    text_ += fmt::format("{}{{{}=\"{}\"}} {}\n", name_, key, label, number);
  }

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  Metrics& begin(const std::string& name, std::string_view help, std::string_view type) {
    name_ = "accelsched_" + name;
    text_ += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name_, help, type);
    return *this;
  }

  std::string name_;
  std::string text_;
};

}  // namespace accelsched::kube
