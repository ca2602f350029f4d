accelsched_library(c_static
  calls.cpp cluster.cpp constants.cpp from_c.cpp job_values.cpp placement.cpp probe.cpp scheduler.cpp
  snapshot.cpp stage_values.cpp stages.cpp to_c.cpp)
target_link_libraries(accelsched_c_static PRIVATE accelsched::probe accelsched::sim)
set_source_files_properties(calls.cpp PROPERTIES
  COMPILE_DEFINITIONS ACCELSCHED_VERSION="${PROJECT_VERSION}")

add_library(accelsched_c SHARED $<TARGET_OBJECTS:accelsched_c_static>)
add_library(accelsched::c ALIAS accelsched_c)
accelsched_part(c)
target_link_libraries(accelsched_c PRIVATE accelsched::probe accelsched::sim)
target_link_options(accelsched_c PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(accelsched_c PROPERTIES
  LINKER_LANGUAGE CXX VERSION 1.${PROJECT_VERSION} SOVERSION 1
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

foreach(target accelsched_c accelsched_c_static)
  target_include_directories(${target} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME accelsched
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
endforeach()
set(exported ${exported} PARENT_SCOPE)

if(ACCELSCHED_INSTALL)
  set(private_libraries
    "-laccelsched_sim -laccelsched_io -laccelsched_probe -laccelsched_detail_inventory -laccelsched_compiled")
  if(DEFINED runtime_dir)
    string(APPEND private_libraries " -L\${libdir}/accelsched -lcudart_static -lrt")
  endif()
  if(pugixml_FOUND)
    string(APPEND private_libraries " -lpugixml")
  endif()
  if(NOT Iconv_IS_BUILT_IN)
    string(APPEND private_libraries " -liconv")
  endif()
  string(APPEND private_libraries " -lstdc++ -lm -ldl -lpthread")
  # Relative to the file, so that the installed tree can be moved.
  file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(accelsched.pc.in accelsched.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/accelsched.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endif()
