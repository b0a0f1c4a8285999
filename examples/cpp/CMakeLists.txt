cmake_minimum_required(VERSION 3.25)
project(lshape LANGUAGES C CXX)

find_package(dtn 0.1 REQUIRED)
add_executable(lshape lshape.cc)
target_link_libraries(lshape PRIVATE dtn::client)
