#include "script.hpp"

#include <utility>

#include "../../io/log/events.hpp"
#include "../../io/log/header.hpp"

namespace accelsched::sim {
namespace {

namespace log = io::log;

constexpr std::size_t max_numbered_nodes = 100'000;
constexpr std::size_t max_numbered_bytes = std::size_t{32} << 20U;

class Checker {
 public:
  explicit Checker(Script& script) : script_(script) {}

  void check(const io::Line& text) {
    const log::Json line = log::parse_json(text.text);
    const bool is_header = script_.lines.empty() || log::is_header(line);
    script_.lines.push_back({text});
    if (is_header) {
      is_by_hand_ = log::read_header(line).auto_decide;
      untimed_.clear();
      return latest_.reset();
    }
    const log::Event event = log::read_event(line, {});
    if (event.notes.count) count_nodes(*event.notes.count, text.text.size());
    if (event.call) untimed_.push_back(script_.lines.size() - 1);
    if (event.notes.at || (is_by_hand_ && event.call)) set_time(event.notes.at);
    note_run_times(line, event, latest_.value_or(Time{}));
  }

 private:
  /// A host calls `decide` after its events, so a recorded call without a time gets the next one.
  void set_time(std::optional<Time> given) {
    const Time at = given.value_or(latest_.value_or(Time{}));
    // A host's clock may step back, but by hand it is a slip, and the line would act too late.
    if (is_by_hand_ && at < latest_) throw InvalidInput("the time goes back; sort the lines by it");
    latest_ = std::max(at, latest_.value_or(at));
    for (const std::size_t line : std::exchange(untimed_, {})) script_.lines[line].at = latest_;
  }

  void count_nodes(std::size_t count, std::size_t length) {
    if (count == 0) throw InvalidInput("the count of nodes is zero");
    numbered_nodes_ += count;
    numbered_bytes_ += count * length;
    if (numbered_nodes_ > max_numbered_nodes || numbered_bytes_ > max_numbered_bytes)
      throw InvalidInput("the counts of nodes come to over 100,000, or to 32 MiB of lines");
  }

  void note_run_times(const log::Json& line, const log::Event& event, Time now) {
    if (event.notes.decisions) {
      for (const log::Decision& it : *event.notes.decisions) {
        if (it.kind == log::Decision::Kind::start && !it.joins && it.job) starts_[*it.job] = now;
      }
    }
    // One that names its attempt came too late to count.
    if (event.name != "finished" || line.find("attempt") != nullptr) return;
    if (const auto start = starts_.extract(line.find("job")->text))
      script_.run_times[start.key()] = now - start.mapped();
  }

  Script& script_;
  bool is_by_hand_ = true;
  std::optional<Time> latest_;
  std::vector<std::size_t> untimed_;
  std::size_t numbered_nodes_ = 0;
  std::size_t numbered_bytes_ = 0;
  std::map<std::string, Time> starts_;
};

}  // namespace

Script check_log(const io::TextFile& file) {
  Script script;
  Checker checker{script};
  const std::vector<io::Line> lines = io::lines_of(file);
  // A recorder that fails to finish a line writes nothing after it but a new header.
  const auto is_where_writing_stopped = [&](std::size_t at) {
    if (at + 1 < lines.size()) return lines[at + 1].text.starts_with(R"({"format")");
    return !script.lines.empty() && !file.text.ends_with('\n');
  };
  for (std::size_t at = 0; at < lines.size(); ++at) {
    on_line(file, lines[at].number, [&] {
      try {
        checker.check(lines[at]);
      } catch (const log::CutShort&) {
        if (!is_where_writing_stopped(at)) throw;
        script.cut_short.push_back(lines[at].number);
      }
    });
  }
  if (script.lines.empty()) throw io::FileError(file.name, "is empty");
  return script;
}

}  // namespace accelsched::sim
