// The only part of a log that needs nlohmann JSON. Its own tree would round the numbers.

#include <set>
#include <utility>

#ifdef ACCELSCHED_WITH_JSON
#include <nlohmann/json.hpp>
#endif

#include "json.hpp"

namespace accelsched::io::log {

#ifdef ACCELSCHED_WITH_JSON

namespace {

constexpr std::size_t max_depth = 32;
constexpr std::size_t max_fields = 4096;
constexpr std::size_t max_values = 4'000'000;

class Builder final : public nlohmann::json::json_sax_t {
 public:
  explicit Builder(std::size_t length) : length_(length) {}

  Json take() { return std::move(open_.front().parts.front()); }

  bool null() override { return add({}); }
  bool boolean(bool value) override { return add({Kind::boolean, value ? "true" : "false"}); }
  bool number_integer(number_integer_t value) override { return number(std::to_string(value)); }
  bool number_unsigned(number_unsigned_t value) override { return number(std::to_string(value)); }
  bool number_float(number_float_t /*rounded*/, const string_t& written) override {
    std::string digits = written;  // with the locale's decimal mark
    const std::size_t mark = digits.find_first_not_of("0123456789+-eE");
    if (mark != std::string::npos) digits[mark] = '.';
    return number(std::move(digits));
  }
  bool string(string_t& text) override { return add({Kind::text, bytes_of(text)}); }
  bool binary(binary_t& /*bytes*/) override { return false; }

  bool start_array(std::size_t /*size*/) override { return open(Kind::list); }
  bool end_array() override { return close(); }
  bool start_object(std::size_t /*size*/) override { return open(Kind::object); }
  bool key(string_t& name) override {
    if (open_.back().parts.size() == max_fields)
      throw InvalidInput("an object has over 4,096 fields");
    key_ = bytes_of(name);
    return true;
  }
  bool end_object() override {
    std::set<std::string_view> keys;
    for (const Json& part : open_.back().parts) {
      if (!keys.insert(part.key).second)
        throw InvalidInput("the field " + cited(part.key) + " is given twice");
    }
    return close();
  }

  bool parse_error(std::size_t position, const std::string& token,
                   const nlohmann::json::exception& error) override {
    constexpr int overflow = 406;
    if (error.id == overflow) throw InvalidInput(cited(token) + " is too large");
    if (position > length_) throw CutShort{};
    const std::size_t tail = std::min<std::size_t>(token.size(), 20);
    throw InvalidInput("this is not JSON, at byte " + std::to_string(position) + ": " +
                       cited(std::string_view{token}.substr(token.size() - tail)));
  }

 private:
  using Kind = Json::Kind;

  bool number(std::string digits) { return add({Kind::number, std::move(digits)}); }

  bool add(Json value) {
    if (++values_ > max_values) throw InvalidInput("the line has over 4 million values");
    open_.back().add(std::exchange(key_, {}), std::move(value));
    return true;
  }

  bool open(Kind kind) {
    if (open_.size() > max_depth) throw InvalidInput("the line is nested over 32 levels deep");
    open_.push_back({.kind = kind, .key = std::exchange(key_, {})});
    return true;
  }

  bool close() {
    Json whole = std::move(open_.back());
    open_.pop_back();
    key_ = whole.key;
    return add(std::move(whole));
  }

  std::size_t length_;
  std::size_t values_ = 0;
  std::string key_;
  std::vector<Json> open_{Json{}};
};

}  // namespace

Json parse_json(std::string_view line) {
  // The parser would take one for the end, and ignore the rest.
  if (line.find('\0') != std::string_view::npos) throw InvalidInput("the line has a zero byte");
  Builder builder{line.size()};
  nlohmann::json::sax_parse(line, &builder);
  return builder.take();
}

#else

Json parse_json(std::string_view /*line*/) {
  throw InvalidInput("is JSON, and accelsched was built without nlohmann JSON");
}

#endif

}  // namespace accelsched::io::log
