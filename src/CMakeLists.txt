set(CMAKE_OPTIMIZE_DEPENDENCIES ON)  # a static library need not wait for those that it links

# Our licence, and those of the works that are compiled in. The arguments tell install() where.
function(accelsched_install_licences)
  install(FILES ${PROJECT_SOURCE_DIR}/LICENSE ${ARGN})
  install(FILES ${PROJECT_SOURCE_DIR}/src/NOTICES ${ARGN})
  set(works boost eigen range-v3 fmt json cli11)
  set(debian_packages libboost${Boost_VERSION_MAJOR}.${Boost_VERSION_MINOR}-dev libeigen3-dev
    librange-v3-dev libfmt-dev nlohmann-json3-dev libcli11-dev)
  foreach(work package IN ZIP_LISTS works debian_packages)
    install(FILES /usr/share/doc/${package}/copyright ${ARGN} RENAME LICENSE.${work} OPTIONAL)
  endforeach()
endfunction()

if(ACCELSCHED_INSTALL)
  include(CMakePackageConfigHelpers)
  set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/accelsched)
  install(TARGETS accelsched_core EXPORT accelsched-targets)
  install(EXPORT accelsched-targets NAMESPACE accelsched:: DESTINATION ${package_dir})
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/accelsched TYPE INCLUDE)
  accelsched_install_licences(TYPE DOC)
  write_basic_package_version_file(accelsched-config-version.cmake COMPATIBILITY AnyNewerVersion)
  install(FILES accelsched-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/accelsched-config-version.cmake
          DESTINATION ${package_dir})
endif()

# Gives the target accelsched_NAME the settings that all parts share. With NEEDS_PARSERS, the
# installed package offers it only to a project that has pugixml, yaml-cpp, ICU and zlib.
function(accelsched_part name)
  cmake_parse_arguments(PARSE_ARGV 1 part NEEDS_PARSERS "" "")
  set(target accelsched_${name})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name} POSITION_INDEPENDENT_CODE ON)
  # Each file of `compiled` is a large unit already, and its users link only the ones they need.
  if(NOT name STREQUAL "compiled")
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON)
  endif()
  accelsched_own_code(${target})
  if(ACCELSCHED_INSTALL AND part_NEEDS_PARSERS)
    install(TARGETS ${target} EXPORT accelsched-io-targets)
  elseif(ACCELSCHED_INSTALL)
    install(TARGETS ${target} EXPORT accelsched-targets)
  elseif(NOT PROJECT_IS_TOP_LEVEL)
    # A parent project builds only the parts that it links.
    set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endfunction()

function(accelsched_library name)
  cmake_parse_arguments(PARSE_ARGV 1 library NEEDS_PARSERS "" "")
  add_library(accelsched_${name} STATIC ${library_UNPARSED_ARGUMENTS})
  add_library(accelsched::${name} ALIAS accelsched_${name})
  if(library_NEEDS_PARSERS)
    accelsched_part(${name} NEEDS_PARSERS)
  else()
    accelsched_part(${name})
  endif()
endfunction()

# For code that runs once a file or once a command, where -O3 would cost far more in the build than
# it could ever save.
function(accelsched_optimise_lightly target)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release,RelWithDebInfo>:-O1>)
endfunction()

# Adds sources to a library that are optimised lightly, while its others are optimised in full. They
# are the objects of the target TARGET_cold, which the caller links to the packages that they need.
function(accelsched_cold_sources target)
  add_library(${target}_cold OBJECT EXCLUDE_FROM_ALL ${ARGN})
  set_target_properties(${target}_cold PROPERTIES UNITY_BUILD ON POSITION_INDEPENDENT_CODE ON)
  # The fuzzer instruments a library through its options.
  target_compile_options(${target}_cold PRIVATE $<TARGET_PROPERTY:${target},COMPILE_OPTIONS>)
  accelsched_own_code(${target}_cold)
  accelsched_optimise_lightly(${target}_cold)
  target_sources(${target} PRIVATE $<TARGET_OBJECTS:${target}_cold>)
endfunction()

# Sets `found` to whether all the packages that `parts` need are there, and `missing` to the others.
macro(accelsched_find_packages found parts)
  set(missing "")
  foreach(arguments ${ARGN})
    separate_arguments(arguments)
    find_package(${arguments} QUIET)
    list(GET arguments 0 package)
    if(NOT ${package}_FOUND)
      list(APPEND missing ${package})
    endif()
  endforeach()
  list(JOIN missing ", " missing)
  set(${found} OFF)
  if(NOT missing)
    set(${found} ON)
  elseif(ACCELSCHED_BUILD_PYTHON AND NOT "${parts}" STREQUAL "accelsched-kube")
    message(FATAL_ERROR "The Python package needs these packages: ${missing}. See docs/python.md.")
  elseif(ACCELSCHED_BUILD_TESTS)
    message(FATAL_ERROR "The tests need ${parts}, and so these packages: ${missing}. "
                        "Install them, or set ACCELSCHED_BUILD_TESTS=OFF.")
  else()
    message(STATUS "accelsched: leaving out ${parts}, for lack of these packages: ${missing}")
  endif()
endmacro()

# The core's .ipp files, built once. See include/accelsched/detail/config.hpp.
accelsched_sources(sources compiled)
list(REMOVE_ITEM sources compiled/stage_scheduler.cpp)
add_library(accelsched_base OBJECT EXCLUDE_FROM_ALL ${sources})
set_target_properties(accelsched_base PROPERTIES POSITION_INDEPENDENT_CODE ON UNITY_BUILD OFF)
accelsched_own_code(accelsched_base)
accelsched_library(compiled $<TARGET_OBJECTS:accelsched_base> compiled/stage_scheduler.cpp)
# The command has no use for the stage engine, so it links this and does not wait for that.
add_library(accelsched_without_stages STATIC EXCLUDE_FROM_ALL $<TARGET_OBJECTS:accelsched_base>)
foreach(target accelsched_base accelsched_compiled accelsched_without_stages)
  target_link_libraries(${target} PUBLIC accelsched::core)
  target_compile_definitions(${target} PUBLIC ACCELSCHED_COMPILED)
endforeach()
set(is_command $<STREQUAL:$<TARGET_PROPERTY:NAME>,accelsched_cli>)
set(compiled_core $<BUILD_INTERFACE:$<IF:${is_command},accelsched_without_stages,accelsched::compiled>>
                  $<INSTALL_INTERFACE:accelsched::compiled>)

# The part of the probe that io shares. It is apart so that a user of io links no CUDA runtime.
accelsched_library(detail_inventory
  probe/device_list.cpp probe/health.cpp probe/merge.cpp probe/names.cpp probe/refresh.cpp
  probe/schedulable.cpp probe/use.cpp)
target_link_libraries(accelsched_detail_inventory PUBLIC ${compiled_core})
accelsched_optimise_lightly(accelsched_detail_inventory)

accelsched_library(probe
  probe/cuda_driver.cpp probe/cuda_source.cpp probe/live_probe.cpp probe/nvml_calls.cpp
  probe/nvml_gpu.cpp probe/nvml_links.cpp probe/nvml_source.cpp probe/visibility.cpp)
target_link_libraries(accelsched_probe PUBLIC accelsched::detail_inventory PRIVATE ${CMAKE_DL_LIBS})
accelsched_optimise_lightly(accelsched_probe)

# NVIDIA's licence lets its runtime be passed on only inside a program, and on NVIDIA's terms. So it
# goes into the programs and shared libraries that this build links, and into no installed archive.
find_package(CUDAToolkit 12.2 QUIET)
if(CUDAToolkit_FOUND AND TARGET CUDA::cudart_static)
  cmake_path(GET CUDAToolkit_BIN_DIR PARENT_PATH toolkit)
  file(GLOB wheel_licences ${toolkit}/dist-info/nvidia_cuda_runtime-*/licenses)
  set(release ${CUDAToolkit_VERSION_MAJOR}-${CUDAToolkit_VERSION_MINOR})
  find_file(ACCELSCHED_CUDA_LICENSE NAMES EULA.txt License.txt copyright NO_DEFAULT_PATH
    PATHS ${toolkit} ${wheel_licences} /usr/share/doc/cuda-cudart-${release} /usr/share/doc/nvidia-cuda-dev
    DOC "The CUDA toolkit's licence, which is installed with the programs that hold its runtime")
endif()
if(NOT CUDAToolkit_FOUND OR NOT TARGET CUDA::cudart_static)
  message(STATUS "accelsched: no CUDA toolkit 12.2 or later, so the probe asks CUDA's driver library")
elseif(ACCELSCHED_INSTALL AND NOT ACCELSCHED_CUDA_LICENSE)
  message(STATUS "accelsched: the CUDA runtime is left out, since its licence could not be installed "
                 "with it; set ACCELSCHED_CUDA_LICENSE. The probe asks CUDA's driver library.")
else()
  add_library(accelsched_cuda_runtime OBJECT EXCLUDE_FROM_ALL probe/cuda_runtime.cpp)
  set_target_properties(accelsched_cuda_runtime PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_features(accelsched_cuda_runtime PRIVATE cxx_std_20)
  target_link_libraries(accelsched_cuda_runtime PRIVATE CUDA::cudart_static)
  accelsched_own_code(accelsched_cuda_runtime)
  add_dependencies(accelsched_probe accelsched_cuda_runtime)
  target_link_libraries(accelsched_probe INTERFACE
    $<BUILD_INTERFACE:$<TARGET_OBJECTS:accelsched_cuda_runtime>>
    $<BUILD_INTERFACE:$<LINK_ONLY:CUDA::cudart_static>>)
  if(ACCELSCHED_INSTALL)
    file(REAL_PATH ${ACCELSCHED_CUDA_LICENSE} licence)
    install(FILES ${licence} TYPE DOC RENAME LICENSE.cuda)
  endif()
endif()

accelsched_find_packages(has_io "io, sim, the C API and the command"
  Iconv "fmt CONFIG" "nlohmann_json CONFIG" "pugixml 1.11 CONFIG" "yaml-cpp CONFIG"
  "ICU 60 COMPONENTS uc" ZLIB)
if(NOT has_io)
  if(ACCELSCHED_BUILD_EXAMPLES OR ACCELSCHED_BUILD_BENCHMARKS)
    message(FATAL_ERROR "The examples and benchmarks need io, and so these packages: ${missing}. "
      "Install them, or set ACCELSCHED_BUILD_EXAMPLES=OFF and ACCELSCHED_BUILD_BENCHMARKS=OFF.")
  endif()
  return()
endif()

# Tables, job logs and snapshots can be large, and the built-in policies are hot. The rest is cold.
set(cold "^io/((journal|log|nodes|slurm|smi|spark|yarn)/|(files|horovod|mesos|terminal_text|xml)[.]cpp)")
accelsched_sources(sources io)
set(cold_sources ${sources})
list(FILTER sources EXCLUDE REGEX ${cold})
list(FILTER cold_sources INCLUDE REGEX ${cold})
accelsched_library(io NEEDS_PARSERS ${sources})
accelsched_cold_sources(accelsched_io ${cold_sources})
# The readers of settings and listings are one unit, since they all use the same few headers.
list(FILTER cold_sources EXCLUDE REGEX "^io/(journal|log)/")
set_source_files_properties(${cold_sources} PROPERTIES UNITY_GROUP readers)
# fmt and nlohmann JSON are headers alone, so users of the installed library need neither.
set(header_packages
  $<BUILD_INTERFACE:fmt::fmt-header-only> $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
# yaml-cpp's target has had a namespace only since 0.8.
set(parsers pugixml::pugixml yaml-cpp)
if(TARGET yaml-cpp::yaml-cpp)
  set(parsers pugixml::pugixml yaml-cpp::yaml-cpp)
endif()
target_link_libraries(accelsched_io
  PUBLIC accelsched::detail_inventory PRIVATE ${header_packages} ${parsers} ICU::uc ZLIB::ZLIB)
target_link_libraries(accelsched_io_cold PRIVATE
  accelsched::compiled ${header_packages} ${parsers} ZLIB::ZLIB)
if(NOT Iconv_IS_BUILT_IN)
  target_include_directories(accelsched_io_cold PRIVATE ${Iconv_INCLUDE_DIRS})
  target_link_libraries(accelsched_io PRIVATE ${Iconv_LIBRARIES})
endif()
if(ACCELSCHED_INSTALL)
  install(EXPORT accelsched-io-targets NAMESPACE accelsched:: DESTINATION ${package_dir})
endif()

accelsched_sources(sources sim)
accelsched_sources(cold_sources sim/playback)
list(REMOVE_ITEM sources ${cold_sources})
accelsched_library(sim NEEDS_PARSERS ${sources})
accelsched_cold_sources(accelsched_sim ${cold_sources})
target_link_libraries(accelsched_sim_cold PRIVATE accelsched::io ${header_packages})
target_link_libraries(accelsched_sim PUBLIC accelsched::io)

add_subdirectory(c_api)

accelsched_find_packages(has_command "the command" "CLI11 CONFIG" Threads)
if(has_command)
  accelsched_sources(sources cli)
  list(REMOVE_ITEM sources cli/main.cpp)
  # The Python package runs these too.
  add_library(accelsched_subcommands STATIC EXCLUDE_FROM_ALL ${sources})
  set_target_properties(accelsched_subcommands PROPERTIES UNITY_BUILD ON POSITION_INDEPENDENT_CODE ON)
  accelsched_own_code(accelsched_subcommands)
  accelsched_optimise_lightly(accelsched_subcommands)
  target_link_libraries(accelsched_subcommands PUBLIC
    accelsched::probe accelsched::sim Threads::Threads ${header_packages})

  add_executable(accelsched_cli cli/main.cpp)
  add_executable(accelsched::cli ALIAS accelsched_cli)
  accelsched_part(cli)
  accelsched_optimise_lightly(accelsched_cli)
  set_target_properties(accelsched_cli PROPERTIES
    OUTPUT_NAME accelsched RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  target_compile_definitions(accelsched_cli PRIVATE ACCELSCHED_VERSION="${PROJECT_VERSION}")
  target_link_libraries(accelsched_cli PRIVATE accelsched_subcommands CLI11::CLI11)
  configure_file(cli/accelsched-spark-gpus ${PROJECT_BINARY_DIR}/bin/accelsched-spark-gpus COPYONLY)
  if(ACCELSCHED_INSTALL)
    install(PROGRAMS cli/accelsched-spark-gpus TYPE BIN)
  endif()
endif()

if(ACCELSCHED_BUILD_PYTHON)
  add_subdirectory(python)
endif()

accelsched_find_packages(has_kube "accelsched-kube" "CURL 7.77" "CLI11 CONFIG" Threads)
if(has_kube)
  add_subdirectory(kube)
endif()
