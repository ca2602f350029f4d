#pragma once

#include <functional>
#include <memory>

#include <accelsched/cluster/cluster.hpp>
#include <accelsched/io/snapshot.hpp>

#include "bind.hpp"

namespace accelsched::python {

/// Python's `ClusterView`: a cluster that some other object owns.
struct ViewObject : Object {
  /// Throws if the owner has been closed.
  std::function<const Cluster&()> cluster;

  [[nodiscard]] const Cluster& get() const { return cluster(); }
};

/// A property's getter, for a view of the cluster that `cluster_in(holder.get())` gives.
template <class Holder, class ClusterIn>
auto view_getter(ClusterIn cluster_in) {
  return [cluster_in](nb::pointer_and_handle<Holder> owner) {
    auto view = std::make_unique<ViewObject>();
    view->depend_on(owner.h, *owner.p);
    view->cluster = [cluster_in, holder = owner.p]() -> const Cluster& {
      return std::invoke(cluster_in, holder->get());
    };
    return view.release();
  };
}

/// A snapshot is `bytes`, or comes from a path.
template <>
struct Convert<io::Snapshot> {
  static constexpr auto name = const_name("bytes");
  static constexpr auto accepted = const_name("bytes | StrPath");
  static io::Snapshot read(nb::handle given, Label label);
  static nb::object write(const io::Snapshot& value);
};

}  // namespace accelsched::python
