# find_package(dtn) gives the target dtn::client.
include(CMakeFindDependencyMacro)
find_dependency(Protobuf MODULE)
find_dependency(gRPC CONFIG)
find_dependency(Eigen3 3.4 NO_MODULE)
include(${CMAKE_CURRENT_LIST_DIR}/dtn-targets.cmake)
