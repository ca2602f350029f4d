#pragma once

#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <accelsched/placement/detail/gang/gang_search.hpp>
#include <accelsched/placement/search.hpp>

namespace accelsched {

struct GangPlacerOptions {
  /// The keys of the labels that name a node's network domains, widest first: {"zone", "rack"}.
  std::vector<std::string> levels{};
  Search search = Search::index;
  /// How long the search for a gang of several roles goes on before it gives up.
  std::size_t max_search_steps = 200'000;
  /// How many requests the index remembers the room for. It affects speed alone.
  std::size_t max_cached_requests = 32;
};

struct GangOptions {
  /// If set, new members go only on these nodes. The call then looks at each of them.
  const NodeMask* within = nullptr;
  /// The most members to add, beyond which only a role's `count` can take it.
  std::size_t at_most = max_gang_size;
};

/// Passes every candidate.
struct NoFilter {};

/// Decides where gangs go. Like `Placer`, it changes nothing in the view, which must outlive it.
/// Nodes are chosen by how many members fit, not by a score; `Checker` may rule some out.
template <ClusterView View, class Checker = NoFilter>
requires Filter<Checker> || std::same_as<Checker, NoFilter>
class GangPlacer {
 public:
  explicit GangPlacer(const View& view, GangPlacerOptions options = {}, Checker filter = {})
      : view_(view),
        filter_(std::move(filter)),
        terrain_(view, filter_),
        survey_(terrain_, std::move(options.levels), options.max_cached_requests),
        max_steps_(options.max_search_steps),
        indexed_(options.search == Search::index && hooks::indexable(filter_)) {
    if (max_steps_ == 0) throw InvalidInput("max_search_steps must be at least 1");
  }
  explicit GangPlacer(const View&&, GangPlacerOptions = {}, Checker = {}) = delete;
  GangPlacer(const GangPlacer&) = delete;
  GangPlacer& operator=(const GangPlacer&) = delete;
  ~GangPlacer() = default;

  /// A place for every member, or the reason why there is none.
  Outcome<Members> place(const Gang& gang, GangOptions options = {}) {
    return grow(gang, {}, options);
  }

  /// As `place`, without the walk over all nodes that explains a refusal.
  [[nodiscard]] std::optional<Members> try_place(const Gang& gang, GangOptions options = {}) {
    return try_grow(gang, {}, options);
  }

  /// The newcomers for a gang whose `running` members the view holds already: enough to bring each
  /// role back to its `count`, or else a refusal; and beyond that as many as fit, which may be
  /// none. To replace lost members, leave them out of `running`.
  Outcome<Members> grow(const Gang& gang, std::span<const Member> running,
                        GangOptions options = {}) {
    return guarded([&]() -> Outcome<Members> {
      auto search = open(gang, running, options);
      if (auto found = search.find()) return std::move(*found);
      return search.explain();
    });
  }

  [[nodiscard]] std::optional<Members> try_grow(const Gang& gang, std::span<const Member> running,
                                                GangOptions options = {}) {
    return guarded([&] { return open(gang, running, options).find(); });
  }

  /// Reads the network labels of new nodes now, so that the next gang need not wait for that.
  void catch_up() {
    if (!indexed_) return;
    guarded([&] {
      follow_view();
      survey_.catch_up();
    });
  }

  /// As `Placer::node_changed`.
  void node_changed(std::size_t slot) { survey_.node_changed(slot); }

 private:
  /// An exception may leave the survey half changed, so the next call starts it over.
  template <class Action>
  auto guarded(Action action) {
    try {
      return action();
    } catch (...) {
      survey_.distrust();
      throw;
    }
  }

  void follow_view() {
    if constexpr (ReportsChanges<View>) {
      cursor_ = view_.visit_changes(cursor_, [this](std::size_t slot) { node_changed(slot); });
    }
  }

  detail::GangSearch open(const Gang& gang, std::span<const Member> running, GangOptions options) {
    follow_view();
    const std::uint64_t epoch = terrain_.has_filter() ? hooks::epoch(filter_) : 0;
    if (std::exchange(epoch_, epoch) != epoch) survey_.forget_rooms();
    survey_.open(options.within, !indexed_);
    return {survey_, gang, running, options.at_most, max_steps_};
  }

  const View& view_;
  Checker filter_;
  detail::TerrainOf<View, Checker> terrain_;
  detail::Survey survey_;
  std::size_t max_steps_;
  bool indexed_;
  std::uint64_t epoch_ = 0;
  typename detail::CursorOf<View>::Type cursor_{};
};

}  // namespace accelsched
