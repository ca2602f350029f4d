#include <algorithm>
#include <array>

#include <accelsched/detail/wide.hpp>

#include "../text.hpp"
#include "types.hpp"

namespace accelsched::io {
namespace {

using detail::Wide;

/// The size of a unit in trillionths, the smallest of YARN's units.
Wide size_of(std::string_view unit) {
  constexpr std::array decimal{"p", "n", "u", "m", "", "k", "M", "G", "T", "P"};
  constexpr std::array binary{"Ki", "Mi", "Gi", "Ti", "Pi"};
  Wide size = 1;
  for (const char* name : decimal) {
    if (unit == name) return size;
    size *= 1000;
  }
  size = 1'000'000'000'000;
  for (const char* name : binary) {
    size *= 1024;
    if (unit == name) return size;
  }
  throw InvalidInput(shown(unit) + " is not one of YARN's units: p, n, u, m, k, M, G, T, P, " +
                     "Ki, Mi, Gi, Ti and Pi");
}

void expect_accepted(const std::string& name, std::int64_t amount, const YarnConf& yarn) {
  const auto type = yarn.types.find(name);
  const std::string refusal = "YARN rejects a request for " + std::to_string(amount) + ' ' + name;
  if (type == yarn.types.end()) throw InvalidInput(refusal + ": add it to yarn.resource-types");
  if (amount < 0) throw InvalidInput(refusal + ": it is negative");
  if (const std::int64_t most = maximum_of(name, type->second); amount > most) {
    throw InvalidInput(refusal + ": ask for at most " + std::to_string(most) + ", or raise " +
                       limit_key(name, "maximum"));
  }
}

}  // namespace

std::int64_t parse_yarn_amount(std::string_view text, std::string_view units) {
  text = trimmed(text);
  const std::size_t digits = leading_digits(text).size();
  const auto count = whole_number(text.substr(0, digits), INT64_MAX);
  if (!count || text.find_first_of(".,", digits) != std::string_view::npos) {
    throw InvalidInput(shown(text) + " is not a whole number below 2^63, with or without a unit");
  }
  Wide from = size_of(trimmed(text.substr(digits)));
  Wide to = size_of(units);
  // Reduce the ratio first, so that the product overflows only where the result would.
  for (const int factor : {2, 5}) {
    for (; from % factor == 0 && to % factor == 0; to /= factor) from /= factor;
  }
  Wide product = 0;
  if (__builtin_mul_overflow(from, Wide{*count}, &product) || product / to > INT64_MAX) {
    throw InvalidInput(shown(text) + " is too large");
  }
  return static_cast<std::int64_t>(product / to);
}

YarnResources normalise_yarn_request(const YarnResources& request, const YarnConf& yarn) {
  for (const auto& [name, amount] : request) expect_accepted(name, amount, yarn);
  YarnResources granted;
  for (const auto& [name, type] : yarn.types) {
    if (yarn.scheduler == YarnScheduler::capacity_memory_only && name != yarn_memory) {
      granted[name] = name == yarn_vcores ? 1 : 0;
      continue;
    }
    const auto asked = request.find(name);
    Wide amount = std::max(asked != request.end() ? asked->second : 0, type.minimum);
    const std::int64_t step = yarn.scheduler == YarnScheduler::fair ? type.increment : type.minimum;
    if (step > 0) amount = (amount + step - 1) / step * step;
    granted[name] = static_cast<std::int64_t>(std::min<Wide>(amount, maximum_of(name, type)));
  }
  return granted;
}

}  // namespace accelsched::io
