#pragma once

#include <initializer_list>
#include <string>
#include <utility>

#include <accelsched/io/spark_conf.hpp>
#include <accelsched/io/yarn.hpp>

namespace accelsched::testing {

/// A file `app.conf` with those lines, each after `spark.`.
inline io::SparkConf spark_conf(std::initializer_list<std::string> lines) {
  io::TextFile file{"app.conf"};
  for (const std::string& line : lines) file.text += "spark." + line + '\n';
  return io::parse_spark_conf(file);
}

using YarnProperties = std::initializer_list<std::pair<std::string, std::string>>;

/// Each name goes after `yarn.`. The first property is on line 2.
inline std::string yarn_xml(YarnProperties properties) {
  std::string text = "<configuration>\n";
  for (const auto& [name, value] : properties) {
    text.append("<property><name>yarn.").append(name).append("</name><value>");
    text.append(value).append("</value></property>\n");
  }
  return text + "</configuration>\n";
}

inline io::YarnConf yarn_conf(YarnProperties properties) {
  const io::TextFile file{"types.xml", yarn_xml(properties)};
  return io::parse_yarn_conf({&file, 1});
}

inline const std::pair<std::string, std::string> with_gpus{"resource-types", "yarn.io/gpu"};

}  // namespace accelsched::testing
