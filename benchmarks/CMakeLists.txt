find_package(benchmark CONFIG REQUIRED)

# Built only by name: optimising it takes minutes, which a run of the tests should not pay.
add_executable(accelsched_benchmarks EXCLUDE_FROM_ALL
  batch.cpp fill.cpp gangs.cpp main.cpp memory.cpp quality.cpp replay.cpp scale.cpp scheduler.cpp
  soak.cpp stages.cpp traces.cpp)
set_target_properties(accelsched_benchmarks PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
target_link_libraries(accelsched_benchmarks PRIVATE accelsched::sim benchmark::benchmark)
set_source_files_properties(traces.cpp PROPERTIES
  COMPILE_DEFINITIONS ACCELSCHED_DATA_DIR="${ACCELSCHED_DATA_DIR}")
accelsched_own_code(accelsched_benchmarks)
