// Builds the tree from the events of nlohmann's parser. Its own builder would round decimals, let a
// repeated key pass, and take a line of any size and depth.

#include <algorithm>
#include <set>

#include "json.hpp"

namespace accelsched::io::log {
namespace {

constexpr std::size_t max_depth = 32;
constexpr std::size_t max_fields = 4096;
constexpr std::size_t max_values = 4'000'000;

class TreeBuilder final : public Json::json_sax_t {
 public:
  explicit TreeBuilder(std::size_t line_length) : line_length_(line_length) {}

  Json take() { return std::move(open_.front().elements.front()); }

  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(number_integer_t value) override { return add(value); }
  bool number_unsigned(number_unsigned_t value) override { return add(value); }
  bool number_float(number_float_t /*rounded*/, const string_t& written) override {
    std::string digits = written;  // the parser has put in the locale's decimal mark
    const std::size_t mark = digits.find_first_not_of("0123456789+-eE");
    if (mark != std::string::npos) digits[mark] = '.';
    return add(decimal(digits));
  }
  bool string(string_t& text) override { return add(bytes_of(text)); }
  bool binary(binary_t& /*bytes*/) override { return false; }

  bool start_array(std::size_t /*size*/) override { return open(); }
  bool end_array() override { return close(std::move(open_.back().elements)); }

  bool start_object(std::size_t /*size*/) override { return open(); }
  bool key(string_t& name) override {
    JsonMembers& members = open_.back().members;
    if (members.size() == max_fields) throw InvalidInput("an object has over 4,096 fields");
    members.emplace_back(bytes_of(name), nullptr);
    return true;
  }
  bool end_object() override {
    std::set<std::string_view> keys;
    for (const auto& [name, value] : open_.back().members) {
      if (!keys.insert(name).second)
        throw InvalidInput("the field " + cited(name) + " is given twice");
    }
    return close(object_of(std::move(open_.back().members)));
  }

  bool parse_error(std::size_t position, const std::string& token,
                   const Json::exception& error) override {
    constexpr int number_overflow = 406;
    if (error.id == number_overflow) throw InvalidInput(cited(token) + " is too large");
    if (position > line_length_) throw CutShort{};
    const std::size_t tail = std::min<std::size_t>(token.size(), 20);
    throw InvalidInput("this is not JSON, at byte " + std::to_string(position) + ": " +
                       cited(std::string_view{token}.substr(token.size() - tail)));
  }

 private:
  /// A list or an object whose end has not been read yet. It uses one of the two fields.
  struct Container {
    Json::array_t elements;
    JsonMembers members;
  };

  bool add(Json value) {
    if (++value_count_ > max_values) throw InvalidInput("the line has over 4 million values");
    Container& parent = open_.back();
    if (parent.members.empty()) {
      parent.elements.push_back(std::move(value));
    } else {
      parent.members.back().second = std::move(value);
    }
    return true;
  }

  bool open() {
    if (open_.size() > max_depth) throw InvalidInput("the line is nested over 32 levels deep");
    open_.emplace_back();
    return true;
  }

  bool close(Json whole) {
    open_.pop_back();
    return add(std::move(whole));
  }

  std::size_t line_length_;
  std::size_t value_count_ = 0;
  /// Outermost first. The first is a list that receives the line's one value.
  std::vector<Container> open_ = std::vector<Container>(1);
};

}  // namespace

Json parse_json(std::string_view line) {
  // The parser would take a zero byte for the end of the line, and ignore what follows.
  if (line.find('\0') != std::string_view::npos) throw InvalidInput("the line has a zero byte");
  TreeBuilder builder{line.size()};
  Json::sax_parse(line, &builder);
  return builder.take();
}

}  // namespace accelsched::io::log
