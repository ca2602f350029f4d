# The libraries are instrumented in place, so that a sanitized build compiles them only once. Their
# other users still link, because AddressSanitizer's runtime has empty hooks for the coverage.
if(NOT CMAKE_CXX_COMPILER_ID MATCHES Clang OR NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize=[a-z,]*address")
  message(FATAL_ERROR "The fuzzer needs Clang, and -fsanitize=address in CMAKE_CXX_FLAGS.")
endif()
foreach(library accelsched_io accelsched_detail_inventory)
  target_compile_options(${library} PRIVATE -fsanitize=fuzzer-no-link)
endforeach()

add_executable(accelsched_fuzz main.cpp scheduler_targets.cpp targets.cpp)
target_include_directories(accelsched_fuzz PRIVATE ${PROJECT_SOURCE_DIR}/src)
set_target_properties(accelsched_fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
target_link_libraries(accelsched_fuzz PRIVATE accelsched::sim)
target_link_options(accelsched_fuzz PRIVATE -fsanitize=fuzzer)
accelsched_own_code(accelsched_fuzz)
