#include "pack_report.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include <accelsched/cluster/views.hpp>

#include "charts.hpp"
#include "html.hpp"
#include "pack_summary.hpp"

namespace accelsched::cli {
namespace {

using Figures = std::span<const sim::PolicyFigures>;

constexpr std::size_t max_nodes_mapped = 5000;

constexpr std::string_view style = R"(
.bar{display:flex;height:1.1em}td.wide{width:75%}
summary{cursor:pointer;font-weight:600}
.map{display:flex;flex-wrap:wrap;gap:4px;margin:.4em 0 1em}.map span{display:flex;gap:1px}
.map i{width:6px;height:12px;background:#c3d5e3}
.map .part{background:linear-gradient(#d55e00 var(--free),#c3d5e3 0)}.map .idle{background:#1f2933}
)";

std::string curves(Figures figures) {
  std::vector<std::string> names;
  std::vector<std::vector<html::Point>> whole;
  std::vector<std::vector<html::Point>> late;
  for (const sim::PolicyFigures& policy : figures) {
    names.push_back(policy.policy);
    whole.emplace_back();
    late.emplace_back();
    const std::size_t late_from = std::min<std::size_t>(80, policy.curve.size() * 4 / 5);
    for (std::size_t arrived = 0; arrived < policy.curve.size(); ++arrived) {
      whole.back().push_back({static_cast<double>(arrived), policy.curve[arrived]});
      if (arrived >= late_from) late.back().push_back(whole.back().back());
    }
  }
  constexpr std::string_view arrived = "GPUs asked for, % of capacity";
  constexpr std::string_view allocated = "GPUs allocated, %";
  return "<h2>Allocation as tasks arrive</h2>\n<p>The whole run, and its last part "
         "enlarged.</p>\n" +
         html::legend(names) + html::line_chart(whole, arrived, allocated) +
         html::line_chart(late, arrived, allocated);
}

std::string idle_bars(Figures figures) {
  const std::array<std::string, 5> causes{
      "slivers smaller than its share", "scattered, too few to a node",
      "stranded without CPUs or memory", "a model it does not accept", "usable"};
  double widest = 1e-9;
  for (const sim::PolicyFigures& policy : figures)
    widest = std::max(widest, policy.idle_gpus.total());
  std::string markup =
      "<h2>Where the idle GPUs are</h2>\n<p>At the end, as the average GPU task sees them.</p>\n" +
      html::legend(causes) + "<table>";
  for (const sim::PolicyFigures& policy : figures) {
    const sim::IdleGpus& idle = policy.idle_gpus;
    const std::array parts{idle.slivers, idle.scattered, idle.stranded, idle.unsuitable,
                           idle.usable};
    markup +=
        fmt::format(R"(<tr><td>{}</td><td>{:.1f} GPUs</td><td class="wide"><div class="bar">)",
                    html::escape(policy.policy), idle.total());
    for (std::size_t at = 0; at < parts.size(); ++at) {
      markup += fmt::format(R"(<div style="width:{:.2f}%;background:{}" title="{:.1f} {}"></div>)",
                            100 * parts[at] / widest, html::colour(at), parts[at], causes[at]);
    }
    markup += "</div></td></tr>\n";
  }
  return markup + "</table>\n";
}

std::string node_markup(const NodeEntry<Cluster>& node) {
  std::string cells;
  std::string shares;
  for (const DeviceEntry device : devices_of(node)) {
    const Quantity free = device.free_share;
    shares.append(" ").append(to_string(free));
    if (free == 0 || free == 1) {
      cells += free == 0 ? "<i></i>" : "<i class=\"idle\"></i>";
    } else {
      cells +=
          fmt::format(R"(<i class="part" style="--free:{:.0f}%"></i>)", 100 * free.to_double());
    }
  }
  const std::string tip =
      fmt::format("{} {}\nFree shares:{}\nAlso free: {}", node.node.name(),
                  node.node.device(0).model, shares, to_string(node.state.free));
  return fmt::format("<span title=\"{}\">{}</span>", html::escape(tip), cells);
}

std::string maps(Figures figures) {
  std::string markup =
      "<h2>Nodes and devices</h2>\n<p>The end of the first run. A group of cells is a node and a "
      "cell is a GPU: pale where allocated, orange where part is free, dark where idle. Point at a "
      "node for its figures.</p>\n";
  for (const sim::PolicyFigures& policy : figures) {
    markup += fmt::format("<details{}><summary>{}</summary><div class=\"map\">",
                          &policy == figures.data() ? " open" : "", html::escape(policy.policy));
    std::size_t nodes = 0;
    for (const auto node : nodes_of(policy.sample.cluster)) {
      if (node.node.hardware().device_count() > 0 && ++nodes <= max_nodes_mapped)
        markup += node_markup(node);
    }
    markup += "</div>";
    if (nodes > max_nodes_mapped)
      markup += fmt::format("<p>The first {} of {} nodes.</p>", max_nodes_mapped, nodes);
    markup += "</details>\n";
  }
  return markup;
}

}  // namespace

std::string pack_report(Figures figures, const std::string& subject) {
  return html::page("Packing report", style,
                    fmt::format("<p>{}</p>\n{}{}{}{}", html::escape(subject),
                                html::table(comparison_rows(figures)), curves(figures),
                                idle_bars(figures), maps(figures)));
}

}  // namespace accelsched::cli
