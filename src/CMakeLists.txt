set(exported accelsched_core)

# A parent project builds only the parts that it links or installs.
function(accelsched_part name)
  set(target accelsched_${name})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name} POSITION_INDEPENDENT_CODE ON)
  if(NOT PROJECT_IS_TOP_LEVEL AND NOT ACCELSCHED_INSTALL)
    set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
  accelsched_own_code(${target})
  set(exported ${exported} ${target} PARENT_SCOPE)
endfunction()

function(accelsched_library name)
  add_library(accelsched_${name} STATIC ${ARGN})
  add_library(accelsched::${name} ALIAS accelsched_${name})
  accelsched_part(${name})
  set(exported ${exported} PARENT_SCOPE)
endfunction()

# The core's .ipp files, built once. See include/accelsched/detail/config.hpp.
accelsched_sources(sources compiled)
accelsched_library(compiled ${sources})
target_link_libraries(accelsched_compiled PUBLIC accelsched::core)
target_compile_definitions(accelsched_compiled PUBLIC ACCELSCHED_COMPILED)

# The part of the probe that io shares. It is apart so that a user of io links no CUDA runtime.
accelsched_library(detail_inventory
  probe/merge.cpp probe/names.cpp probe/node.cpp probe/schedulable.cpp probe/use.cpp)
target_link_libraries(accelsched_detail_inventory PUBLIC accelsched::compiled)

accelsched_library(probe
  probe/cuda_calls.cpp probe/cuda_source.cpp probe/live_probe.cpp probe/nvml_calls.cpp
  probe/nvml_gpu.cpp probe/nvml_links.cpp probe/nvml_source.cpp probe/visibility.cpp)
target_link_libraries(accelsched_probe PUBLIC accelsched::detail_inventory PRIVATE ${CMAKE_DL_LIBS})

find_package(CUDAToolkit 12.2 QUIET)
if(CUDAToolkit_FOUND AND TARGET CUDA::cudart_static)
  # The runtime must be the one whose header was compiled, so it is installed beside the library.
  set(runtime_dir ${CMAKE_INSTALL_LIBDIR}/accelsched)
  cmake_path(ABSOLUTE_PATH runtime_dir BASE_DIRECTORY "$<INSTALL_PREFIX>"
             OUTPUT_VARIABLE installed_runtime_dir)
  target_compile_definitions(accelsched_probe PRIVATE ACCELSCHED_WITH_CUDA)
  target_link_libraries(accelsched_probe PRIVATE
    $<BUILD_INTERFACE:CUDA::cudart_static>
    $<INSTALL_INTERFACE:${installed_runtime_dir}/libcudart_static.a> pthread rt ${CMAKE_DL_LIBS})
  if(ACCELSCHED_INSTALL)
    file(REAL_PATH ${CUDA_cudart_static_LIBRARY} runtime)
    install(FILES ${runtime} DESTINATION ${runtime_dir} RENAME libcudart_static.a)
  endif()
else()
  message(STATUS "accelsched: no CUDA toolkit 12.2 or later, so the live probe has only NVML")
endif()

find_package(Iconv REQUIRED)
accelsched_sources(sources io)
accelsched_library(io ${sources})
target_link_libraries(accelsched_io PUBLIC accelsched::detail_inventory)
find_package(pugixml 1.11 CONFIG QUIET)
if(pugixml_FOUND)
  set_source_files_properties(io/xml.cpp PROPERTIES
    COMPILE_DEFINITIONS ACCELSCHED_WITH_PUGIXML)
  # Of the installed library's users, only those who read nvidia-smi's output or XML need it.
  target_link_libraries(accelsched_io PRIVATE
    $<BUILD_INTERFACE:pugixml::pugixml> $<INSTALL_INTERFACE:$<TARGET_NAME_IF_EXISTS:pugixml::pugixml>>)
elseif(ACCELSCHED_BUILD_TESTS)
  message(FATAL_ERROR "The tests need pugixml. Install it, or set ACCELSCHED_BUILD_TESTS=OFF.")
else()
  message(STATUS "accelsched: no pugixml, so XML files cannot be read")
endif()
find_package(nlohmann_json CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)
target_link_libraries(accelsched_io PRIVATE $<BUILD_INTERFACE:fmt::fmt-header-only>)
if(nlohmann_json_FOUND)
  set_source_files_properties(io/log/parse.cpp io/spark/addresses.cpp PROPERTIES
    COMPILE_DEFINITIONS ACCELSCHED_WITH_JSON)
  target_link_libraries(accelsched_io PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
else()
  message(STATUS "accelsched: no nlohmann_json, so recorded logs and Spark's addresses cannot be read")
endif()
if(NOT Iconv_IS_BUILT_IN)
  target_include_directories(accelsched_io PRIVATE ${Iconv_INCLUDE_DIRS})
  target_link_libraries(accelsched_io PRIVATE ${Iconv_LIBRARIES})
endif()

accelsched_sources(sources sim)
accelsched_library(sim ${sources})
target_link_libraries(accelsched_sim PUBLIC accelsched::io)

add_subdirectory(c_api)

find_package(CLI11 CONFIG QUIET)
find_package(fmt CONFIG QUIET)
if(CLI11_FOUND AND fmt_FOUND AND nlohmann_json_FOUND)
  accelsched_sources(sources cli)
  add_executable(accelsched_cli ${sources})
  add_executable(accelsched::cli ALIAS accelsched_cli)
  accelsched_part(cli)
  set_target_properties(accelsched_cli PROPERTIES
    UNITY_BUILD ON OUTPUT_NAME accelsched RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  target_compile_definitions(accelsched_cli PRIVATE ACCELSCHED_VERSION="${PROJECT_VERSION}")
  target_link_libraries(accelsched_cli PRIVATE
    accelsched::probe accelsched::sim CLI11::CLI11 fmt::fmt-header-only nlohmann_json::nlohmann_json)
elseif(ACCELSCHED_BUILD_TESTS)
  message(FATAL_ERROR "The tests run the command, which needs CLI11, fmt and nlohmann_json. "
                      "Install them, or set ACCELSCHED_BUILD_TESTS=OFF.")
else()
  message(STATUS "accelsched: leaving out the command, which needs CLI11, fmt and nlohmann_json")
endif()

if(ACCELSCHED_INSTALL)
  include(CMakePackageConfigHelpers)
  set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/accelsched)
  install(TARGETS ${exported} EXPORT accelsched-targets)
  install(EXPORT accelsched-targets NAMESPACE accelsched:: DESTINATION ${package_dir})
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/accelsched TYPE INCLUDE)
  install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC)
  write_basic_package_version_file(accelsched-config-version.cmake COMPATIBILITY AnyNewerVersion)
  install(FILES accelsched-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/accelsched-config-version.cmake
          DESTINATION ${package_dir})
endif()
