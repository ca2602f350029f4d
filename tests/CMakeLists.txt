find_package(Catch2 CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
include(Catch)

# The storm is a library, so that it is optimised, and a program can play many more seeds.
accelsched_sources(sources storm)
list(FILTER sources EXCLUDE REGEX "(_test|/main)[.]cpp$")
add_library(accelsched_storm_library STATIC ${sources})
target_link_libraries(accelsched_storm_library PUBLIC accelsched::sim)
target_compile_options(accelsched_storm_library PRIVATE $<$<CONFIG:Release,RelWithDebInfo>:-O1>)
set_target_properties(accelsched_storm_library PROPERTIES UNITY_BUILD ON)
accelsched_own_code(accelsched_storm_library)

add_executable(accelsched_storm storm/main.cpp)
target_link_libraries(accelsched_storm PRIVATE accelsched_storm_library)
target_compile_options(accelsched_storm PRIVATE -O0)
accelsched_own_code(accelsched_storm)

accelsched_sources(sources .)
list(FILTER sources INCLUDE REGEX "_test[.]cpp$|^(support|kube)/")
list(REMOVE_ITEM sources placement/steady_path_test.cpp support/nvml_stub.cpp
  support/cuda_driver_stub.cpp)
add_executable(accelsched_tests ${sources})
target_include_directories(accelsched_tests PRIVATE . ../src)
target_link_libraries(accelsched_tests PRIVATE
  accelsched_storm_library accelsched_kube_library accelsched::c_static accelsched::probe
  accelsched::sim nlohmann_json::nlohmann_json)
target_compile_definitions(accelsched_tests PRIVATE
  ACCELSCHED_COMMAND="$<TARGET_FILE:accelsched_cli>"
  ACCELSCHED_SAMPLES="${CMAKE_CURRENT_SOURCE_DIR}/samples")
# The tests spend far longer compiling than running.
target_compile_options(accelsched_tests PRIVATE -O0)
set_target_properties(accelsched_tests PROPERTIES UNITY_BUILD ON)
accelsched_own_code(accelsched_tests)
add_dependencies(accelsched_tests accelsched_cli accelsched_nvml_stub accelsched_cuda_driver_stub)

set(stub_dir ${CMAKE_CURRENT_BINARY_DIR}/nvml-stub)
add_library(accelsched_nvml_stub MODULE support/nvml_stub.cpp)
set_target_properties(accelsched_nvml_stub PROPERTIES
  OUTPUT_NAME nvidia-ml SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY $<1:${stub_dir}>)
add_library(accelsched_cuda_driver_stub MODULE support/cuda_driver_stub.cpp)
set_target_properties(accelsched_cuda_driver_stub PROPERTIES
  OUTPUT_NAME cuda SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY $<1:${stub_dir}/old-cuda>)
target_compile_definitions(accelsched_tests PRIVATE
  ACCELSCHED_NVML_STUB_DIR="${stub_dir}" ACCELSCHED_DATA_DIR="${ACCELSCHED_DATA_DIR}")

if(TARGET Catch2::Catch2WithMain)
  target_link_libraries(accelsched_tests PRIVATE Catch2::Catch2WithMain)
else()
  file(CONFIGURE OUTPUT main.cpp CONTENT "#define CATCH_CONFIG_MAIN\n#include <catch2/catch.hpp>\n")
  target_sources(accelsched_tests PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/main.cpp)
  target_link_libraries(accelsched_tests PRIVATE Catch2::Catch2)
endif()
catch_discover_tests(accelsched_tests PROPERTIES SKIP_REGULAR_EXPRESSION SKIPPED-WITHOUT-DATA)
# Two cases of one name would leave nothing to discover, and so nothing to fail.
add_test(NAME "The test cases can be listed" COMMAND accelsched_tests --list-tests)
set_tests_properties("The test cases can be listed" PROPERTIES PASS_REGULAR_EXPRESSION "[0-9]+ test cases")

add_executable(accelsched_steady_path_test placement/steady_path_test.cpp)
target_link_libraries(accelsched_steady_path_test PRIVATE accelsched::compiled)
target_compile_options(accelsched_steady_path_test PRIVATE -O0)
accelsched_own_code(accelsched_steady_path_test)
add_test(NAME "The steady path allocates nothing" COMMAND accelsched_steady_path_test)

add_test(NAME "The C library exports its own functions alone" COMMAND ${CMAKE_COMMAND}
  -DNM=${CMAKE_NM} -DLIBRARY=$<TARGET_FILE:accelsched_c> -DHEADERS=${PROJECT_SOURCE_DIR}/include/accelsched/c
  -P ${CMAKE_CURRENT_SOURCE_DIR}/c_api/exports.cmake)

set(routes subdirectory git)
if(ACCELSCHED_INSTALL)
  list(APPEND routes package)
endif()
foreach(route ${routes})
  add_test(NAME consumer.${route} COMMAND ${CMAKE_COMMAND}
    -DROUTE=${route} -DSOURCE=${PROJECT_SOURCE_DIR} -DBINARY=${PROJECT_BINARY_DIR}
    -DWORK=${CMAKE_CURRENT_BINARY_DIR}/consumer-${route} -DGENERATOR=${CMAKE_GENERATOR}
    -DCOMPILER=${CMAKE_CXX_COMPILER} -DFLAGS=${CMAKE_CXX_FLAGS} "-DPREFIX_PATH=${CMAKE_PREFIX_PATH}"
    -P ${CMAKE_CURRENT_SOURCE_DIR}/consumer/run.cmake)
endforeach()
