find_package(benchmark CONFIG REQUIRED)

# Built only by name: optimising it takes minutes, which a run of the tests should not pay.
accelsched_sources(sources .)
list(FILTER sources EXCLUDE REGEX "^compile_time/")  # whole programs, which their script compiles
add_executable(accelsched_benchmarks EXCLUDE_FROM_ALL ${sources})
# As one unit, since most files would otherwise each compile the same placers.
set_target_properties(accelsched_benchmarks PROPERTIES
  UNITY_BUILD ON RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
target_link_libraries(accelsched_benchmarks PRIVATE accelsched::sim benchmark::benchmark)
target_compile_definitions(accelsched_benchmarks PRIVATE ACCELSCHED_DATA_DIR="${ACCELSCHED_DATA_DIR}")
accelsched_own_code(accelsched_benchmarks)
