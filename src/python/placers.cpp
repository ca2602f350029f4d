#include <accelsched/placement/gang_placer.hpp>
#include <accelsched/placement/placer.hpp>

#include "callbacks.hpp"
#include "cluster.hpp"
#include "module.hpp"

namespace accelsched::python {
namespace {

using NodeIds = std::optional<std::vector<NodeId>>;
using Levels = std::vector<std::string>;

/// Holds a placer, and keeps its cluster alive.
template <class Held>
struct PlacerObject : Object {
  static constexpr Access writes = Access::place;

  explicit PlacerObject(nb::pointer_and_handle<ViewObject> given) : view(*given.p) {
    depend_on(given.h, view);
  }

  /// Throws if the cluster was a scheduler's, and that has been closed.
  Held& get() {
    static_cast<void>(view.get());
    return *held;
  }

  /// A mask goes by slots, so it leaves out a stale id, whose slot another node may have.
  [[nodiscard]] std::unique_ptr<NodeMask> mask_of(const NodeIds& nodes) const {
    if (!nodes) return nullptr;
    auto mask = std::make_unique<NodeMask>();
    for (const NodeId node : *nodes) {
      if (view.get().contains(node)) mask->allow(node);
    }
    return mask;
  }

  const ViewObject& view;
  std::optional<Held> held;
};

template <class Held>
void bind_cluster_property(Class<PlacerObject<Held>>& placer, const char* name) {
  placer.type
      .def_prop_ro(
          "cluster", [](PlacerObject<Held>& self) -> const ViewObject& { return self.view; },
          nb::rv_policy::none, "The cluster that it places on.")
      .def("__repr__", [name](PlacerObject<Held>& self) {
        return nb::str("<{} on {!r}>").format(name, self.retained.objects.front());
      });
}

using TaskPlacer = PlacerObject<Placer<Cluster, AnyPolicy>>;

void bind_task_placer(nb::module_& module) {
  Class<TaskPlacer> placer{
      module, "Placer",
      "Decides where requests go. It holds nothing: pass a placement to `Cluster.commit`."};
  placer.type.def(
      "__init__",
      [](TaskPlacer* self, nb::pointer_and_handle<ViewObject> cluster,
         Argument<AnyPolicyGiven> policy, Argument<Levels> levels) {
        construct(
            self,
            [&](TaskPlacer& made) {
              AnyPolicy chooser = policy_from(policy.given, made.retained);
              PlacerOptions options{.levels = levels.read("levels")};
              const Lock::Entry entry{*made.lock, Access::place};
              made.held.emplace(made.view.get(), std::move(chooser), std::move(options));
            },
            cluster);
      },
      "cluster"_a, "policy"_a = "lookahead", nb::kw_only(), "levels"_a = nb::tuple(),
      "`levels` are the labels that name network domains, widest first.");
  bind_cluster_property(placer, "Placer");
  placer
      .method(
          "place",
          [](TaskPlacer& self, const Request& request, const NodeIds& within, bool learn) {
            return self.get().place(request, {self.mask_of(within).get(), learn});
          },
          "The best node and devices; or a `Refusal`, which is false.\n\n"
          "`within` narrows the nodes. Turn `learn` off for a retry or a what-if question.",
          "request"_a, nb::kw_only(), "within"_a = nb::none(), "learn"_a = true)
      .method(
          "place_many",
          [](TaskPlacer& self, const Request& request, std::size_t count, const NodeIds& within,
             bool learn) {
            if (count > max_gang_size) wrong_value({"count"}, "must be at most a million");
            return self.get()
                .place_many(request, count, {self.mask_of(within).get(), learn})
                .plan.placements;
          },
          "Placements for as many of `count` equal tasks as fit, for `Cluster.commit_all`.",
          "request"_a, "count"_a, nb::kw_only(), "within"_a = nb::none(), "learn"_a = true)
      .method("observe", &Placer<Cluster, AnyPolicy>::observe,
              "Shows a learning policy a gang, so that tasks leave room for its like.", "gang"_a);
}

/// One with a policy, or one without.
struct EitherGangPlacer {
  std::optional<GangPlacer<Cluster>> plain;
  std::optional<GangPlacer<Cluster, AnyPolicy>> steered;

  Outcome<Members> grow(const Gang& gang, const Members& running, GangOptions options) {
    return plain ? plain->grow(gang, running, options) : steered->grow(gang, running, options);
  }
};
using GangsPlacer = PlacerObject<EitherGangPlacer>;

void bind_gang_placer(nb::module_& module) {
  Class<GangsPlacer> placer{
      module, "GangPlacer",
      "Decides where gangs go. It holds nothing: pass the members to `Cluster.commit_all`."};
  placer.type.def(
      "__init__",
      [](GangsPlacer* self, nb::pointer_and_handle<ViewObject> cluster,
         Argument<std::optional<AnyPolicyGiven>> policy, Argument<Levels> levels) {
        construct(
            self,
            [&](GangsPlacer& made) {
              std::optional<AnyPolicy> chooser;
              if (!policy.given.is_none()) chooser = policy_from(policy.given, made.retained);
              const GangPlacerOptions options{.levels = levels.read("levels")};
              const Lock::Entry entry{*made.lock, Access::place};
              EitherGangPlacer& held = made.held.emplace();
              if (chooser) held.steered.emplace(made.view.get(), options, std::move(*chooser));
              if (!held.steered) held.plain.emplace(made.view.get(), options);
            },
            cluster);
      },
      "cluster"_a, "policy"_a = nb::none(), nb::kw_only(), "levels"_a = nb::tuple(),
      "Without a policy, the tightest fit wins. `levels` are as for `Placer`.");
  bind_cluster_property(placer, "GangPlacer");
  placer
      .method(
          "place",
          [](GangsPlacer& self, const Gang& gang, const NodeIds& within) {
            return self.get().grow(gang, {}, {self.mask_of(within).get()});
          },
          "A place for every member; or a `Refusal`, which is false.", "gang"_a, nb::kw_only(),
          "within"_a = nb::none())
      .method(
          "grow",
          [](GangsPlacer& self, const Gang& gang, const Members& running, const NodeIds& within,
             std::size_t at_most) {
            return self.get().grow(gang, running, {self.mask_of(within).get(), at_most});
          },
          "New members for a gang whose `running` ones are held already.\n\n"
          "It refuses only if a role would stay below its `count`, so the tuple may be empty.",
          "gang"_a, "running"_a, nb::kw_only(), "within"_a = nb::none(),
          "at_most"_a = max_gang_size);
}

}  // namespace

void bind_placers(nb::module_& module) {
  bind_task_placer(module);
  bind_gang_placer(module);
}

}  // namespace accelsched::python
