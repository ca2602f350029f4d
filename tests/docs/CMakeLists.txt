# The manual's code is checked as it is printed. docs/architecture.md describes the conventions.
include(blocks.cmake)
find_package(benchmark CONFIG QUIET)

# Builds a page's C++ blocks as one program, linked as the page says, and checks what it prints.
function(accelsched_manual_program page)
  cmake_path(GET page STEM name)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page})

  file(READ ${page} text)
  if(NOT text MATCHES "target_link_libraries\\([a-z]+ PRIVATE ([^)]+)\\)")
    message(FATAL_ERROR "${page} does not say what its program links")
  endif()
  separate_arguments(libraries UNIX_COMMAND ${CMAKE_MATCH_1})
  if(benchmark::benchmark IN_LIST libraries AND NOT benchmark_FOUND)
    message(STATUS "accelsched: not testing ${page}, which needs Google Benchmark")
    return()
  endif()

  read_blocks(${page} cpp)
  foreach(number ${block_numbers})
    string(APPEND code "${origin_${number}}${block_${number}}")
  endforeach()
  # Through a copy, so that the program is rebuilt only when its code has changed.
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  file(WRITE ${source}.new "${code}")
  file(COPY_FILE ${source}.new ${source} ONLY_IF_DIFFERENT)

  add_executable(manual_${name} ${source})
  target_link_libraries(manual_${name} PRIVATE ${libraries})
  target_compile_options(manual_${name} PRIVATE -O0)
  set_target_properties(manual_${name} PROPERTIES UNITY_BUILD OFF)
  accelsched_own_code(manual_${name})
  add_test(NAME docs.${name} COMMAND ${CMAKE_COMMAND}
    -DPROGRAM=$<TARGET_FILE:manual_${name}> -DPAGE=${page} -P ${CMAKE_CURRENT_SOURCE_DIR}/check_output.cmake)
endfunction()

configure_file(../samples/jobs.csv jobs.csv COPYONLY)  # the policy guide's input
foreach(page ${program_pages})
  accelsched_manual_program(${PROJECT_SOURCE_DIR}/${page})
endforeach()

foreach(language cpp c)
  add_test(NAME docs.${language} COMMAND ${CMAKE_COMMAND}
    -DLANGUAGE=${language} -DSOURCE=${PROJECT_SOURCE_DIR} -DCOMPILER=${CMAKE_CXX_COMPILER}
    "-DFOLDERS=$<TARGET_PROPERTY:accelsched_core,INTERFACE_INCLUDE_DIRECTORIES>"
    -P ${CMAKE_CURRENT_SOURCE_DIR}/check_fragments.cmake)
endforeach()

find_package(Python3 3.9 COMPONENTS Interpreter)
if(Python3_FOUND)
  add_test(NAME docs.chart COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/docs/images/packing_chart.py --check)
endif()
