include(CMakeFindDependencyMacro)
find_dependency(Boost 1.74 CONFIG)
find_dependency(Eigen3 CONFIG)
find_dependency(range-v3 CONFIG)

include("${CMAKE_CURRENT_LIST_DIR}/accelsched-targets.cmake")

# io, sim and c_static are there only if they were built, and need pugixml, yaml-cpp, ICU and zlib.
if(EXISTS "${CMAKE_CURRENT_LIST_DIR}/accelsched-io-targets.cmake")
  find_package(pugixml CONFIG QUIET)
  find_package(yaml-cpp CONFIG QUIET)
  find_package(ICU QUIET COMPONENTS uc)
  find_package(ZLIB QUIET)
  if(pugixml_FOUND AND yaml-cpp_FOUND AND ICU_FOUND AND ZLIB_FOUND)
    include("${CMAKE_CURRENT_LIST_DIR}/accelsched-io-targets.cmake")
  elseif(NOT accelsched_FIND_QUIETLY)
    message(STATUS "accelsched: leaving out io, sim and c_static, for lack of pugixml, yaml-cpp, ICU or zlib")
  endif()
endif()
