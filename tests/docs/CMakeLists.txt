# The code in README.md and docs/*.md must compile. The pages are read when the test runs.
find_package(benchmark CONFIG QUIET)
set(folders $<TARGET_PROPERTY:accelsched_core,INTERFACE_INCLUDE_DIRECTORIES>)
if(benchmark_FOUND)
  list(APPEND folders $<TARGET_PROPERTY:benchmark::benchmark,INTERFACE_INCLUDE_DIRECTORIES>)
endif()

foreach(language cpp c)
  add_test(NAME docs.${language} COMMAND ${CMAKE_COMMAND}
    -DLANGUAGE=${language} -DSOURCE=${PROJECT_SOURCE_DIR} -DCOMPILER=${CMAKE_CXX_COMPILER}
    "-DFOLDERS=${folders}" -DWITH_BENCHMARK=${benchmark_FOUND}
    -P ${CMAKE_CURRENT_SOURCE_DIR}/compile.cmake)
endforeach()
