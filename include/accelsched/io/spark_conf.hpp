#pragma once

// Spark's settings as text: spark-defaults.conf, `--conf` pairs, sizes and times.

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <accelsched/io/files.hpp>
#include <accelsched/resource/quantity.hpp>
#include <accelsched/scheduling/time.hpp>

namespace accelsched::io {

struct SparkSetting {
  std::string value{};
  /// For messages. Empty and zero if it comes from no file.
  std::string file{};
  std::size_t line = 0;

  friend bool operator==(const SparkSetting&, const SparkSetting&) = default;
};

/// A value is checked when it is used, since its key decides what it may be.
struct SparkConf {
  std::map<std::string, SparkSetting, std::less<>> settings{};
  /// About lines and pairs that have no effect.
  std::vector<std::string> warnings{};

  /// `KEY=VALUE`, as after `--conf`. It replaces an earlier value. Throws `InvalidInput`.
  void set(std::string_view pair);
};

/// Java properties, of up to 4 MiB. Keys outside `spark.` are dropped. Throws `FileError`.
SparkConf parse_spark_conf(const TextFile& file);

/// `4g`, `512MB`. A bare number counts `unit`s, and the result is cut to whole ones.
/// Throws `InvalidInput`.
Bytes parse_spark_size(std::string_view text, Bytes unit = 1_MiB);

/// `90s`, `2min`. Otherwise as `parse_spark_size`.
Duration parse_spark_time(std::string_view text, Duration unit = std::chrono::seconds{1});

}  // namespace accelsched::io
