include(CMakeFindDependencyMacro)
find_dependency(Boost 1.74 CONFIG)
find_dependency(Eigen3 CONFIG)
find_dependency(range-v3 CONFIG)
find_package(pugixml CONFIG QUIET)  # only for reading nvidia-smi's output and XML

include("${CMAKE_CURRENT_LIST_DIR}/accelsched-targets.cmake")
