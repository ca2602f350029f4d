# placement.cpp holds the placers' own loops. The other files only convert values.
accelsched_sources(conversions .)
list(REMOVE_ITEM conversions placement.cpp)
accelsched_library(c_static NEEDS_PARSERS placement.cpp)
accelsched_cold_sources(accelsched_c_static ${conversions})
target_compile_definitions(accelsched_c_static_cold PRIVATE ACCELSCHED_VERSION="${PROJECT_VERSION}")

add_library(accelsched_c SHARED
  $<TARGET_OBJECTS:accelsched_c_static> $<TARGET_OBJECTS:accelsched_c_static_cold>)
add_library(accelsched::c ALIAS accelsched_c)
accelsched_part(c)
foreach(target accelsched_c accelsched_c_static accelsched_c_static_cold)
  target_link_libraries(${target} PRIVATE accelsched::probe accelsched::io)
endforeach()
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

if(ACCELSCHED_INSTALL)
  set(private_libraries
    "-laccelsched_io -laccelsched_probe -laccelsched_detail_inventory -laccelsched_compiled")
  if(NOT Iconv_IS_BUILT_IN)
    string(APPEND private_libraries " -liconv")
  endif()
  string(APPEND private_libraries " -lpugixml -lyaml-cpp -licuuc -lz -lstdc++ -lm -ldl -lpthread")
  # Relative to the file, so that the installed tree can be moved.
  file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(accelsched.pc.in accelsched.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/accelsched.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endif()
