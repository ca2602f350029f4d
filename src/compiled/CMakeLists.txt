# The core's .ipp files, built once. See include/accelsched/detail/config.hpp.
file(GLOB sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *.cpp)
accelsched_library(compiled ${sources})
target_link_libraries(accelsched_compiled PUBLIC accelsched::core)
target_compile_definitions(accelsched_compiled PUBLIC ACCELSCHED_COMPILED)
set(exported ${exported} PARENT_SCOPE)
