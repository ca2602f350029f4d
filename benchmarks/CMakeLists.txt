find_package(benchmark CONFIG REQUIRED)

add_executable(accelsched_benchmarks
  batch.cpp fill.cpp gangs.cpp main.cpp memory.cpp quality.cpp replay.cpp scale.cpp scheduler.cpp
  soak.cpp stages.cpp traces.cpp)
set_target_properties(accelsched_benchmarks PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
target_link_libraries(accelsched_benchmarks PRIVATE accelsched::sim benchmark::benchmark)
set_source_files_properties(traces.cpp PROPERTIES
  COMPILE_DEFINITIONS ACCELSCHED_DATA_DIR="${ACCELSCHED_DATA_DIR}")
accelsched_own_code(accelsched_benchmarks)
