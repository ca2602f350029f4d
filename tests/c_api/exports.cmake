# The shared LIBRARY exports the functions that the HEADERS declare, and nothing else.
execute_process(COMMAND ${NM} -D --defined-only --format=just-symbols ${LIBRARY}
                OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "[^\n]+" exported "${listing}")

file(GLOB headers ${HEADERS}/*.h)
foreach(header ${headers})
  file(READ ${header} text)
  string(REGEX MATCHALL "accelsched_[a-z_]+\\(" names "${text}")
  list(TRANSFORM names REPLACE "\\(" "")
  list(APPEND declared ${names})
endforeach()

list(SORT exported)
list(SORT declared)
if(NOT declared OR NOT exported STREQUAL declared)
  message(FATAL_ERROR "Declared: ${declared}\nExported: ${exported}")
endif()
