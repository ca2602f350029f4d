# Each example is also a test, which passes if it prints what is expected.
function(accelsched_example name expected)
  cmake_parse_arguments(PARSE_ARGV 2 given "" ARGUMENT "")
  add_executable(example_${name} ${name}.cpp)
  target_link_libraries(example_${name} PRIVATE accelsched::core ${given_UNPARSED_ARGUMENTS})
  accelsched_warnings(example_${name})
  add_test(NAME example.${name} COMMAND ${CMAKE_COMMAND}
    -DPROGRAM=$<TARGET_FILE:example_${name}> -DARGUMENT=${given_ARGUMENT} "-DEXPECTED=${expected}"
    -P ${PROJECT_SOURCE_DIR}/tests/expect_output.cmake)
endfunction()

accelsched_example(first_screen "^a, GPU 0\n1 node short of gpu .at best 7 of 8.\n$")
accelsched_example(custom_policy "^10 GiB on T4\n10 GiB on A100\n60 GiB on H100\n$")
accelsched_example(own_node_table
  "^first starts on rack1-a rack1-a rack1-b\nsecond waits: 2 nodes short of gpu.*\nthird starts on rack1-b\n$")
accelsched_example(launch_gang "^rank 0 of 2 has 1\nrank 1 of 2 has 3\n$"
  accelsched::probe accelsched::io ARGUMENT ${PROJECT_SOURCE_DIR}/tests/samples/devices/topo.txt)
accelsched_example(cluster_manager
  "^minute 0: tuning starts\nminute 0: test starts\ntraining waits: .*minute 50: training starts\nminute 350: notebook starts\n$")
# It starves with no remedy, and waits under 1,000 s with each.
set(bounded "[a-z, ]+ [0-9]?[0-9]?[0-9] s +[0-9.]+%\n")
string(REPEAT "${bounded}" 5 remedies)
accelsched_example(starvation "\nnothing +starves +[0-9.]+%\n${remedies}$")
find_package(Threads REQUIRED)
accelsched_example(pipeline_driver "\netl +[0-9.]+ +0.00\n.*\nresult +84.00 +84.00\n$" Threads::Threads)

if(ACCELSCHED_BUILD_BENCHMARKS)
  find_package(benchmark CONFIG REQUIRED)
  accelsched_example(benchmark_policy "mine/fill/100/.*allocated_pct.*default/fill/100/.*p99_us"
    accelsched::sim benchmark::benchmark)
  if(ACCELSCHED_BUILD_TESTS)
    set_tests_properties(example.benchmark_policy PROPERTIES ENVIRONMENT BENCHMARK_FILTER=/100/)
  endif()
endif()
