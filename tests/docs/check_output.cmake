# Runs PROGRAM, which must succeed and print exactly the `text` blocks of PAGE from its first C++ on.
cmake_minimum_required(VERSION 3.22)
include(${CMAKE_CURRENT_LIST_DIR}/blocks.cmake)

# What comes before is the output of Python, which tests/python checks.
file(READ ${PAGE} text)
string(FIND "${text}" "```cpp" start)
string(SUBSTRING "${text}" ${start} -1 text)
get_filename_component(name ${PAGE} NAME)
file(WRITE from-cpp-${name} "${text}")
read_blocks(from-cpp-${name} text)
foreach(number ${block_numbers})
  string(APPEND expected "${block_${number}}")
endforeach()

execute_process(COMMAND ${PROGRAM} OUTPUT_VARIABLE output RESULT_VARIABLE status)
if(NOT status EQUAL 0 OR NOT output STREQUAL "${expected}")
  message(NOTICE "The page shows:\n${expected}\nIts program ended with ${status}, and printed:\n${output}")
  message(FATAL_ERROR "The program of ${PAGE} does not do what the page shows")
endif()
