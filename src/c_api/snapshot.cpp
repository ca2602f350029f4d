#include "snapshot.hpp"

#include "handles.hpp"

using namespace accelsched;
using namespace accelsched::c_api;

accelsched_status accelsched_cluster_snapshot(const accelsched_cluster* cluster,
                                              const accelsched_text** snapshot,
                                              accelsched_error* error) {
  return guarded(error, [&] {
    const accelsched_text*& result = output(snapshot);
    const accelsched_cluster& stored = given(cluster, "the cluster");
    result = result_of(detail::snapshot_of(*stored.view, stored.learned));
  });
}

accelsched_status accelsched_cluster_restore(const accelsched_text* snapshot,
                                             accelsched_cluster** made, accelsched_error* error) {
  return guarded(error, [&] {
    accelsched_cluster*& result = output(made);
    std::string learned;
    const auto cluster = std::make_shared<Cluster>(detail::restore_cluster(
        snapshot_in(snapshot), [&](std::string_view state) { learned = state; }));
    result = new accelsched_cluster{cluster, cluster.get(), std::move(learned)};
  });
}

accelsched_status accelsched_snapshot_write(const char* path, const accelsched_text* snapshot,
                                            accelsched_error* error) {
  return guarded(error,
                 [&] { io::write_snapshot(&given(path, "the path"), snapshot_in(snapshot)); });
}

accelsched_status accelsched_snapshot_read(const char* path, const accelsched_text** snapshot,
                                           accelsched_error* error) {
  return guarded(error, [&] {
    const accelsched_text*& result = output(snapshot);
    result = result_of(io::read_snapshot(&given(path, "the path")));
  });
}
