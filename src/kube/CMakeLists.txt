# All but the network and the command line, so that the tests can stand in for the API server.
accelsched_sources(sources .)
list(REMOVE_ITEM sources main.cpp service.cpp status_server.cpp client/curl_api.cpp)
add_library(accelsched_kube_library STATIC EXCLUDE_FROM_ALL ${sources})
set_target_properties(accelsched_kube_library PROPERTIES UNITY_BUILD ON)
accelsched_own_code(accelsched_kube_library)
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP all)
accelsched_optimise_lightly(accelsched_kube_library)
target_link_libraries(accelsched_kube_library PUBLIC accelsched::sim ${header_packages} ${parsers} CURL::libcurl)

add_executable(accelsched_kube main.cpp service.cpp status_server.cpp client/curl_api.cpp)
accelsched_part(kube)
set_source_files_properties(client/curl_api.cpp PROPERTIES UNITY_GROUP in_)
accelsched_optimise_lightly(accelsched_kube)
set_target_properties(accelsched_kube PROPERTIES
  OUTPUT_NAME accelsched-kube RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
target_compile_definitions(accelsched_kube PRIVATE ACCELSCHED_VERSION="${PROJECT_VERSION}")
target_link_libraries(accelsched_kube PRIVATE accelsched_kube_library CLI11::CLI11 Threads::Threads)
