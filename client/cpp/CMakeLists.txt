add_library(dtn_client STATIC channel.cc client.cc error.cc local_server.cc matrix.cc operator.cc)
add_library(dtn::client ALIAS dtn_client)
target_include_directories(dtn_client
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_features(dtn_client PUBLIC cxx_std_20)
target_link_libraries(dtn_client PUBLIC dtn_proto Eigen3::Eigen PRIVATE absl::strings)
set_target_properties(dtn_client PROPERTIES EXPORT_NAME client)
# So that they can go into a shared library, such as a MEX file.
set_target_properties(dtn_client dtn_proto PROPERTIES POSITION_INDEPENDENT_CODE ON)
dtn_unite(dtn_client)
