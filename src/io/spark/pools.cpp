#include <set>

#include <accelsched/io/spark.hpp>

#include "../text.hpp"
#include "../xml.hpp"

namespace accelsched::io {
namespace {

/// Returns false if the tag or its value is not one of a pool's.
bool apply(const XmlElement& setting, PoolSpec& pool) {
  const std::string word = lower_case(setting.text);
  const auto number = whole_number(word, INT32_MAX);
  if (setting.tag == "schedulingMode" && (word == "fair" || word == "fifo")) {
    pool.order = word == "fair" ? PoolOrder::fair : PoolOrder::fifo;
  } else if (setting.tag == "weight" && number > 0U) {
    pool.weight = static_cast<std::uint32_t>(*number);
  } else if (setting.tag == "minShare" && number) {
    pool.min_share = static_cast<std::uint32_t>(*number);
  } else {
    return false;
  }
  return true;
}

}  // namespace

SparkPools parse_spark_pools(const TextFile& file) {
  const XmlElement root = read_xml(file, "allocations");
  SparkPools read;
  std::set<std::string> names;
  for (const XmlElement& element : root.children) {
    if (element.tag != "pool" || element.name.empty()) {
      throw FileError(file.name, element.line, 0,
                      '<' + element.tag + "> should be a <pool name=...>");
    }
    if (!names.insert(element.name).second) {
      throw FileError(file.name, element.line, 0,
                      "pool " + shown(element.name) + " is listed twice");
    }
    PoolSpec& pool = read.pools.emplace_back(PoolSpec{.name = element.name});
    for (const XmlElement& setting : element.children) {
      if (apply(setting, pool)) continue;
      read.warnings.push_back(file.name + ':' + std::to_string(setting.line) + ": <" + setting.tag +
                              "> " + shown(setting.text) + " is ignored: a pool has a " +
                              "schedulingMode of FIFO or FAIR, a whole weight from 1, and a " +
                              "whole minShare");
    }
  }
  return read;
}

}  // namespace accelsched::io
