add_library(dtn_client STATIC client.cc error.cc matrix.cc operator.cc)
target_include_directories(dtn_client PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/include)
target_link_libraries(dtn_client PUBLIC dtn_proto Eigen3::Eigen)
