#include "command.hpp"

#include "../../io/text.hpp"
#include "../outputs.hpp"
#include "../progress_bar.hpp"
#include "study.hpp"

namespace accelsched::cli {

std::string run_simulate(const SimulateOptions& options) {
  std::vector<std::string> inputs = options.nodes;
  inputs.push_back(options.jobs);
  expect_separate(inputs, {options.schedule, options.report});
  ProgressBar bar;
  const Caller caller{.progress = [&](auto done, auto total) { bar.show(done, total); }};
  simulate::Study study = simulate::read_study(options, caller);
  simulate::run_all(study);

  std::vector<io::TextFile> outputs;
  if (!options.schedule.empty())
    outputs.push_back({options.schedule, io::format_schedule(study.runs.front().replay.schedule)});
  if (!options.report.empty()) outputs.push_back({options.report, simulate::as_report(study)});
  io::write_texts(outputs);
  return options.json ? simulate::as_json(study) : io::printable(simulate::as_text(study));
}

}  // namespace accelsched::cli
