# Each example is also a test, which passes if it prints what is expected.
function(accelsched_expect name expected program argument)
  add_test(NAME example.${name} COMMAND ${CMAKE_COMMAND}
    "-DPROGRAM=${program}" -DARGUMENT=${argument} "-DEXPECTED=${expected}"
    -P ${PROJECT_SOURCE_DIR}/tests/expect_output.cmake)
endfunction()

# An example spends far longer compiling than running, so only one that is TIMED is optimised.
function(accelsched_example name expected)
  cmake_parse_arguments(PARSE_ARGV 2 given TIMED ARGUMENT "")
  add_executable(example_${name} ${name}.cpp)
  target_link_libraries(example_${name} PRIVATE accelsched::compiled ${given_UNPARSED_ARGUMENTS})
  accelsched_own_code(example_${name})
  if(NOT given_TIMED)
    target_compile_options(example_${name} PRIVATE -O0)
  endif()
  accelsched_expect(${name} "${expected}" $<TARGET_FILE:example_${name}> "${given_ARGUMENT}")
endfunction()

accelsched_example(custom_policy "^10 GiB on T4\n10 GiB on A100\n60 GiB on H100\n$")
accelsched_example(own_node_table
  "^first starts on rack1-a rack1-a rack1-b\nsecond waits: 2 nodes short of gpu.*\nthird starts on rack1-b\n$")
accelsched_example(launch_gang "^rank 0 of 2 has 1\nrank 1 of 2 has 3\n$"
  accelsched::probe accelsched::io ARGUMENT ${PROJECT_SOURCE_DIR}/tests/samples/devices/topo.txt)
accelsched_example(cluster_manager
  "^minute 0: tuning starts\nminute 0: test starts\ntraining waits: .*minute 50: training starts\nminute 350: notebook starts\n$"
  accelsched::io)
# It starves with no remedy, and waits under 1,000 s with each.
set(bounded "[a-z, ]+ [0-9]?[0-9]?[0-9] s +[0-9.]+%\n")
string(REPEAT "${bounded}" 5 remedies)
accelsched_example(starvation "\nnothing +starves +[0-9.]+%\n${remedies}$")
find_package(Threads REQUIRED)
accelsched_example(pipeline_driver "\netl +[0-9.]+ +0.00\n.*\nresult +84.00 +84.00\n\
with mishaps: 84.00; speculative attempts: [1-9][0-9]*; executors lost: 1\n$" Threads::Threads)

enable_language(C)
add_executable(example_c_host c_host.c)
target_link_libraries(example_c_host PRIVATE accelsched::c)
target_compile_options(example_c_host PRIVATE -Wall -Wextra -Wpedantic)
# So that it gets whatever run-time libraries the C++ flags call for, such as a sanitizer's.
set_target_properties(example_c_host PROPERTIES LINKER_LANGUAGE CXX UNITY_BUILD OFF)
accelsched_expect(c_host "waits: room for 3 of 4.* by 60 s\n.*rank 3: b, GPU 1\n$"
  $<TARGET_FILE:example_c_host> "")

if(ACCELSCHED_BUILD_BENCHMARKS)
  find_package(benchmark CONFIG REQUIRED)
  accelsched_example(benchmark_policy "mine/fill/100/.*allocated_pct.*default/fill/100/.*p99_us"
    accelsched::sim benchmark::benchmark TIMED)
  if(ACCELSCHED_BUILD_TESTS)
    set_tests_properties(example.benchmark_policy PROPERTIES ENVIRONMENT BENCHMARK_FILTER=/100/)
  endif()
endif()

# What launch/run needs from this build.
add_executable(launch_host launch/host.cpp)
set_target_properties(launch_host PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
target_link_libraries(launch_host PRIVATE accelsched::compiled)
target_compile_options(launch_host PRIVATE -O0)
accelsched_own_code(launch_host)

# What spark/run needs from this build.
add_executable(stage_scheduler_side spark/bench/stage_scheduler_side.cpp)
set_target_properties(stage_scheduler_side PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
target_link_libraries(stage_scheduler_side PRIVATE accelsched::compiled)
accelsched_own_code(stage_scheduler_side)
add_custom_target(accelsched_spark_parts)
add_dependencies(accelsched_spark_parts accelsched_c accelsched_cli stage_scheduler_side)
