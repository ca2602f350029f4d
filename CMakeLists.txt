cmake_minimum_required(VERSION 3.22)
project(accelsched VERSION 0.2.0 LANGUAGES CXX
        DESCRIPTION "Schedules work onto GPUs and other accelerators")

option(ACCELSCHED_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(ACCELSCHED_BUILD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(ACCELSCHED_BUILD_BENCHMARKS "Build the benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(ACCELSCHED_BUILD_FUZZERS "Build the fuzzer, with Clang and -fsanitize=address" OFF)
option(ACCELSCHED_BUILD_PYTHON "Build the Python package, with nanobind" OFF)
option(ACCELSCHED_INSTALL "Generate install rules" ${PROJECT_IS_TOP_LEVEL})
set(ACCELSCHED_DATA_DIR "${PROJECT_SOURCE_DIR}/../shared/data" CACHE PATH
    "Public traces and listings; the tests and benchmarks that need them are skipped without it")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)

include(GNUInstallDirs)

# Sets `result` to the C++ sources in a folder and below it.
function(accelsched_sources result folder)
  file(GLOB_RECURSE found RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS ${folder}/*.cpp)
  set(${result} ${found} PARENT_SCOPE)
endfunction()

# For the project's own code only: users of the library inherit no flags.
function(accelsched_own_code target)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wsign-conversion -Wold-style-cast)
  # GCC spends up to a tenth of its time collecting garbage in files this large, unless it waits longer.
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:--param=ggc-min-heapsize=786432>)
  # The headers cost more than the files that use them, so a unity build reads them once a folder.
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  list(LENGTH sources count)
  if(count GREATER 1)
    foreach(source ${sources})
      cmake_path(GET source PARENT_PATH folder)
      string(MAKE_C_IDENTIFIER "in/${folder}" group)
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endforeach()
  endif()
endfunction()

find_package(Boost 1.74 CONFIG REQUIRED)
find_package(Eigen3 CONFIG REQUIRED)
find_package(range-v3 CONFIG REQUIRED)

add_library(accelsched_core INTERFACE)
add_library(accelsched::core ALIAS accelsched_core)
set_target_properties(accelsched_core PROPERTIES EXPORT_NAME core)
target_compile_features(accelsched_core INTERFACE cxx_std_20)
target_include_directories(accelsched_core INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(accelsched_core INTERFACE Boost::headers Eigen3::Eigen range-v3::range-v3)

add_subdirectory(src)

if(ACCELSCHED_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(tests/docs)
endif()
if(ACCELSCHED_BUILD_FUZZERS)
  add_subdirectory(tests/fuzz)
endif()
if(ACCELSCHED_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(ACCELSCHED_BUILD_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()

if(ACCELSCHED_INSTALL AND PROJECT_IS_TOP_LEVEL)
  install(FILES README.md CHANGELOG.md TYPE DOC)
  install(DIRECTORY docs examples TYPE DOC USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE)

  set(CPACK_GENERATOR TGZ)
  find_program(ACCELSCHED_DPKG_SHLIBDEPS dpkg-shlibdeps)
  if(ACCELSCHED_DPKG_SHLIBDEPS)
    list(APPEND CPACK_GENERATOR DEB)
  endif()
  set(CPACK_PACKAGE_FILE_NAME
      ${PROJECT_NAME}-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_PACKAGE_CONTACT "The accelsched developers" CACHE STRING "Who maintains the package")
  set(CPACK_PACKAGE_DESCRIPTION "A C++20 library, its C API, and the accelsched command.")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
      "libboost-dev, libeigen3-dev, librange-v3-dev, libpugixml-dev, libyaml-cpp-dev, libicu-dev, zlib1g-dev")
  set(CPACK_SOURCE_GENERATOR TGZ)
  set(CPACK_SOURCE_IGNORE_FILES /[.]git/ ^${PROJECT_SOURCE_DIR}/build/)
  include(CPack)
endif()
