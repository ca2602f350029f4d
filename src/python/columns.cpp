#include "columns.hpp"

#include "convert/amounts.hpp"

namespace accelsched::python {
namespace {

template <std::size_t Width>
class Columns {
 public:
  template <class... Names>
  explicit Columns(Names... names) {
    std::size_t at = 0;
    ((all_[names] = lists_[at++]), ...);
  }

  template <class... Cells>
  requires(sizeof...(Cells) == Width) void add_row(const Cells&... cells) {
    std::size_t at = 0;
    (lists_[at++].append(to_python(cells)), ...);
  }

  [[nodiscard]] const nb::dict& all() const { return all_; }

 private:
  std::array<nb::list, Width> lists_;
  nb::dict all_;
};
template <class... Names>
Columns(Names...) -> Columns<sizeof...(Names)>;

double seconds_at(Time time) { return detail::seconds_in(time.time_since_epoch()); }

}  // namespace

nb::dict packing_columns(std::span<const sim::PolicyFigures> figures) {
  Columns columns{"policy",  "allocated_percent", "deviation",
                  "refused", "idle_gpus",         "decisions_per_second"};
  for (const sim::PolicyFigures& run : figures) {
    columns.add_row(run.policy, run.allocated_percent, run.deviation, run.refused,
                    run.idle_gpus.total(), run.decisions_per_second);
  }
  return columns.all();
}

nb::dict placement_columns(std::span<const sim::PolicyFigures> figures) {
  Columns columns{"policy", "task", "node", "devices"};
  std::map<std::uint64_t, nb::object>
      device_sets;  // a tuple for each row would keep the collector busy
  for (const sim::PolicyFigures& run : figures) {
    const nb::object policy = to_python(run.policy);
    for (const io::TaskPlacement& row : run.sample.placements) {
      nb::object& devices = device_sets[row.devices.bits()];
      if (!devices.is_valid()) devices = to_python(row.devices);
      columns.add_row(policy, row.task, row.node.empty() ? nb::none() : to_python(row.node),
                      devices);
    }
  }
  return columns.all();
}

nb::dict curve_columns(std::span<const sim::PolicyFigures> figures) {
  Columns columns{"policy", "asked_percent", "allocated_percent"};
  for (const sim::PolicyFigures& run : figures) {
    for (std::size_t asked = 0; asked < run.curve.size(); ++asked)
      columns.add_row(run.policy, asked, run.curve[asked]);
  }
  return columns.all();
}

nb::dict job_columns(std::span<const io::LoggedJob> jobs, const sim::Replay& replay) {
  struct Life {
    std::optional<double> start;
    std::optional<double> end;
    std::optional<double> wait;
    Duration ran{};
    std::size_t runs = 0;
  };
  std::vector<Life> lives(jobs.size());
  for (const sim::Stint& stint : replay.stints) {
    Life& life = lives[stint.job];
    if (life.runs++ == 0) life.start = seconds_at(stint.start);
    life.ran += stint.end - stint.start;
    if (!stint.finished) continue;
    life.end = seconds_at(stint.end);
    life.wait = detail::seconds_in(stint.end - jobs[stint.job].submit - life.ran);
  }
  Columns columns{"job", "queue", "gpus", "submit", "start", "end", "wait", "runs"};
  for (std::size_t at = 0; at < jobs.size(); ++at) {
    const io::LoggedJob& job = jobs[at];
    const Life& life = lives[at];
    columns.add_row(job.name, job.queue, job.gpus, seconds_at(job.submit), life.start, life.end,
                    life.wait, life.runs);
  }
  return columns.all();
}

nb::dict schedule_columns(const sim::Replay& replay) {
  Columns columns{"job", "node", "gpus", "start", "end"};
  for (const io::ScheduleRow& row : replay.schedule)
    columns.add_row(row.job, row.node, row.gpus, seconds_at(row.start), seconds_at(row.end));
  return columns.all();
}

nb::dict timeline_columns(const cli::simulate::Study& study) {
  Columns columns{"run", "time", "utilisation_percent", "waiting"};
  for (std::size_t run = 0; run < study.runs.size(); ++run) {
    const sim::ReplayFigures& figures = study.runs[run].figures;
    const std::vector<double>& allocated = figures.utilisation_over_time.values;
    const double span = figures.makespan / static_cast<double>(allocated.size());
    for (std::size_t at = 0; at < allocated.size(); ++at) {
      columns.add_row(run, seconds_at(figures.from) + span * static_cast<double>(at), allocated[at],
                      figures.waiting_over_time.values.at(at));
    }
  }
  return columns.all();
}

}  // namespace accelsched::python
