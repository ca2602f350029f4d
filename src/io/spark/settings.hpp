#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include <accelsched/io/spark_conf.hpp>

namespace accelsched::io::spark {

/// Typed values of a configuration. Each is empty if its key is not set, and a bad one fails with
/// its file, line and key.
class Settings {
 public:
  /// The configuration must outlive this.
  explicit Settings(const SparkConf& conf) : conf_(&conf) {}

  [[nodiscard]] bool has(const std::string& key) const { return text(key).has_value(); }
  [[nodiscard]] std::optional<std::string> text(const std::string& key) const;
  [[nodiscard]] std::optional<bool> flag(const std::string& key) const;
  /// A whole number from `least` up to the largest Java `int`.
  [[nodiscard]] std::optional<std::uint32_t> whole(const std::string& key,
                                                   std::uint32_t least = 0) const;
  /// A number from 0 to a million.
  [[nodiscard]] std::optional<double> real(const std::string& key) const;
  /// A size of up to 1 PiB, so that sums cannot overflow.
  [[nodiscard]] std::optional<Bytes> size(const std::string& key, Bytes unit = 1_MiB) const;
  /// A time; one above `max_duration` counts as that.
  [[nodiscard]] std::optional<Duration> time(const std::string& key, Duration unit) const;

  [[nodiscard]] std::vector<std::string> keys_under(const std::string& prefix) const;
  /// Every key that was looked up, set or not.
  [[nodiscard]] const std::set<std::string>& keys_read() const { return keys_read_; }

  [[noreturn]] void fail(const std::string& key, const std::string& cause) const;

  /// Runs `read`, and gives the key and its place to any `InvalidInput` that it throws.
  template <class Read>
  auto at_key(const std::string& key, Read read) const {
    try {
      return read();
    } catch (const InvalidInput& error) {
      fail(key, error.what());
    }
  }

 private:
  const SparkConf* conf_;
  mutable std::set<std::string> keys_read_;
};

/// `spark.COMPONENT.resource.KIND.SETTING`.
inline std::string resource_key(std::string_view component, std::string_view kind,
                                std::string_view setting = "amount") {
  return "spark." + std::string(component) + ".resource." + std::string(kind) + '.' +
         std::string(setting);
}

}  // namespace accelsched::io::spark
