#include "gres.hpp"

#include <algorithm>
#include <locale>

#include <accelsched/io/cluster_listing.hpp>
#include <accelsched/placement/gang.hpp>
#include <accelsched/resource/detail/mig.hpp>

#include "../jobs/cells.hpp"
#include "../text.hpp"

namespace accelsched::io::slurm {
namespace {

std::size_t count_in(std::string_view text) {
  if (const auto count = whole_number(text, max_gang_size)) return *count;
  throw InvalidInput(shown(text) + " is not a count of up to a million");
}

/// Without the sockets and indices in brackets, which may hold commas and colons.
std::string without_brackets(std::string_view text) {
  std::string plain;
  bool is_inside = false;
  for (const char letter : text) {
    if (!is_inside && letter != '(') plain += letter;
    is_inside = letter == '(' || (is_inside && letter != ')');
  }
  if (is_inside) throw InvalidInput(shown(text) + " is cut short");
  return plain;
}

/// Reads a constraint as alternatives, each a list of features. Slurm goes from left to right, and
/// gives `&` no precedence.
class ConstraintReader {
 public:
  using Terms = std::vector<LabelSelector>;

  explicit ConstraintReader(std::string_view text)
      : text_(text), rest_(text), has_counts_(contains(text, "*")) {}

  Terms read_all() {
    Terms terms = read_chain(0);
    if (!rest_.empty()) reject();
    return terms;
  }

 private:
  static constexpr std::size_t max_depth = 8;
  static constexpr std::size_t max_terms = 256;
  static constexpr std::size_t max_length = 4096;

  [[noreturn]] void reject() const {
    throw InvalidInput(shown(text_) + " is not a constraint such as a100&(rack1|rack2)");
  }

  bool take_any_of(std::string_view letters) {
    const bool found = !rest_.empty() && contains(letters, rest_.substr(0, 1));
    if (found) rest_.remove_prefix(1);
    return found;
  }

  Terms read_chain(std::size_t depth) {
    if (depth > max_depth || text_.size() > max_length) reject();
    Terms terms = read_operand(depth);
    for (;;) {
      const bool is_either = take_any_of(has_counts_ && depth <= 1 ? "|&," : "|");
      if (!is_either && !take_any_of("&,")) return terms;
      const Terms more = read_operand(depth);
      if ((is_either ? terms.size() + more.size() : terms.size() * more.size()) > max_terms)
        throw InvalidInput(shown(text_) + " has over 256 alternatives");
      is_either ? static_cast<void>(terms.insert(terms.end(), more.begin(), more.end()))
                : static_cast<void>(terms = product(terms, more));
    }
  }

  Terms read_operand(std::size_t depth) {
    Terms terms;
    if (take_any_of("([")) {
      terms = read_chain(depth + 1);
      if (!take_any_of(")]")) reject();
    } else {
      const std::string_view name = rest_.substr(0, rest_.find_first_of("&|,()[]*"));
      if (trimmed(name).empty()) reject();
      rest_.remove_prefix(name.size());
      terms = {{label(std::string(feature_prefix) + composed(trimmed(name)))}};
    }
    if (take_any_of("*")) rest_.remove_prefix(leading_digits(rest_).size());
    return terms;
  }

  static Terms product(const Terms& first, const Terms& second) {
    Terms both;
    for (const LabelSelector& one : first) {
      for (const LabelSelector& other : second) {
        LabelSelector& term = both.emplace_back(one);
        term.insert(term.end(), other.begin(), other.end());
      }
    }
    return both;
  }

  std::string_view text_;
  std::string_view rest_;
  bool has_counts_;
};

}  // namespace

std::string model_named(std::string_view type) {
  std::string name = composed(type);
  const std::size_t dot = name.rfind("g.");
  if (dot == std::string::npos || !contains(name.substr(dot), "gb") ||
      detail::is_instance_model(name))
    return name;
  const std::size_t profile = name.find_last_of("_- ", dot) + 1;
  const bool is_profile = !leading_digits(std::string_view{name}.substr(profile)).empty();
  return is_profile ? name.insert(profile, "MIG ") : name;
}

Gres read_gres(std::string_view text) {
  Gres gres;
  const std::string plain = without_brackets(text);
  for (const std::string_view entry : split(plain, ',')) {
    std::vector<std::string_view> parts = split(entry, ':');
    std::erase(parts, "no_consume");
    const auto is_in_a_name = [](char letter) {
      return std::isalnum(letter, std::locale::classic()) || contains("_-./", {&letter, 1});
    };
    if (!parts.empty() && !std::ranges::all_of(parts.front(), is_in_a_name))
      throw InvalidInput(shown(entry) + " is not like gpu:a100:4");
    if (parts.empty() || (parts.front() != "gpu" && parts.front() != "shard")) continue;
    const bool has_count =
        parts.size() > 2 || (parts.size() == 2 && leading_digits(parts[1]) == parts[1]);
    if (parts.size() > 3) throw InvalidInput(shown(entry) + " is not like gpu:a100:4");
    const std::size_t count = has_count ? count_in(parts.back()) : 1;
    const bool has_type = parts.size() == (has_count ? 3 : 2);
    if (parts.front() == "shard") {
      gres.shards += count;
    } else {
      gres.gpus.emplace_back(has_type ? model_named(parts[1]) : "", count);
    }
  }
  return gres;
}

void Tres::add(std::string_view name, std::string_view value) {
  constexpr std::string_view typed_gpu = "gres/gpu:";
  is_given = true;
  if (name == "cpu") {
    cpus = count_in(value);
  } else if (name == "mem") {
    memory = read_size(value, {.unit = 1U << 20U});
  } else if (name == "node") {
    nodes = count_in(value);
  } else if (name == "gres/gpu") {
    plain_gpus = count_in(value);
  } else if (name.starts_with(typed_gpu)) {
    typed_gpus += count_in(value);
    models.push_back(model_named(name.substr(typed_gpu.size())));
  } else if (name == "gres/shard" || name.starts_with("gres/shard:")) {
    shards = std::max(shards, count_in(value));
  } else if (!leading_digits(name).empty()) {
    throw InvalidInput("the resources are numbered, as in a dump of Slurm's database");
  }
}

Tres read_tres(std::string_view text) {
  Tres tres;
  while (!text.empty()) {
    const std::string_view entry = text.substr(0, text.find(','));
    text.remove_prefix(std::min(entry.size() + 1, text.size()));
    const std::size_t equals = entry.find('=');
    if (equals == std::string_view::npos) throw InvalidInput(shown(entry) + " is not like cpu=4");
    tres.add(trimmed(entry.substr(0, equals)), trimmed(entry.substr(equals + 1)));
  }
  return tres;
}

LabelSelector read_constraint(std::string_view text) {
  if (text.empty() || text == "(null)") return {};
  std::vector<LabelSelector> terms = ConstraintReader{text}.read_all();
  return terms.size() == 1 ? std::move(terms.front()) : LabelSelector{any_of(std::move(terms))};
}

}  // namespace accelsched::io::slurm
