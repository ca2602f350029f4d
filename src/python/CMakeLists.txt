find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

# The package is laid out in the build folder as it is installed, so that it can be imported there.
set(package ${PROJECT_BINARY_DIR}/python/accelsched)
file(GLOB modules CONFIGURE_DEPENDS accelsched/*.py accelsched/py.typed)
file(MAKE_DIRECTORY ${package})
foreach(module ${modules})
  configure_file(${module} ${package} COPYONLY)
endforeach()

# placers.cpp holds the placers' own loops. The other files only convert values.
accelsched_sources(sources .)
nanobind_add_module(accelsched_python NOMINSIZE PROTECT_STACK NB_SUPPRESS_WARNINGS ${sources})
accelsched_own_code(accelsched_python)
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP conversions)
set_source_files_properties(placers.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
  COMPILE_OPTIONS $<$<CONFIG:Release,RelWithDebInfo>:-O3>)
accelsched_optimise_lightly(accelsched_python)
set_target_properties(accelsched_python PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package} UNITY_BUILD ON)
target_compile_definitions(accelsched_python PRIVATE ACCELSCHED_VERSION="${PROJECT_VERSION}")
target_link_libraries(accelsched_python PRIVATE accelsched_subcommands)
# So that another extension with a copy of the library neither takes ours nor lends us its own.
target_link_options(accelsched_python PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--exclude-libs,ALL>)

if(NOT SKBUILD)
  return()
endif()

add_custom_command(OUTPUT ${package}/_core.pyi
  COMMAND Python::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/make_stub.py ${package}
  DEPENDS accelsched_python make_stub.py ${modules})
add_custom_target(accelsched_wheel DEPENDS ${package}/_core.pyi accelsched_cli)

set_target_properties(accelsched_python accelsched_cli PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS accelsched_python DESTINATION accelsched)
install(FILES ${modules} ${package}/_core.pyi DESTINATION accelsched)
install(TARGETS accelsched_cli DESTINATION ${SKBUILD_SCRIPTS_DIR})
install(PROGRAMS ../cli/accelsched-spark-gpus DESTINATION ${SKBUILD_SCRIPTS_DIR})

set(licences ${SKBUILD_METADATA_DIR}/licenses)
accelsched_install_licences(DESTINATION ${licences})
file(GLOB_RECURSE nanobind_licence ${nanobind_ROOT}/../../nanobind-*.dist-info/LICENSE)
install(FILES ${nanobind_licence} DESTINATION ${licences} RENAME LICENSE.nanobind)
# robin-map comes inside nanobind, and has its licence only at the top of its headers.
install(FILES ${nanobind_ROOT}/../ext/robin_map/include/tsl/robin_growth_policy.h
  DESTINATION ${licences} RENAME LICENSE.robin-map OPTIONAL)
