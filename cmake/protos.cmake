# dtn_add_protos(TARGET ROOT PROTOS file... [SERVICES file...] [IMPORTS dir...])
#
# Makes a library of the code generated from PROTOS, with gRPC stubs for SERVICES. Files are named
# relative to ROOT, and their headers are included by the same relative path.
function(dtn_add_protos target root)
  cmake_parse_arguments(ARG "" "" "PROTOS;SERVICES;IMPORTS" ${ARGN})
  set(out ${PROJECT_BINARY_DIR}/generated)
  file(MAKE_DIRECTORY ${out})
  list(TRANSFORM ARG_IMPORTS PREPEND -I)
  set(sources)
  foreach(proto IN LISTS ARG_PROTOS ARG_SERVICES)
    string(REGEX REPLACE "\\.proto$" "" stem ${out}/${proto})
    set(outputs ${stem}.pb.cc ${stem}.pb.h)
    set(flags --cpp_out=${out})
    if(proto IN_LIST ARG_SERVICES)
      list(APPEND outputs ${stem}.grpc.pb.cc ${stem}.grpc.pb.h)
      list(APPEND flags
        --grpc_out=${out} --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>)
    endif()
    add_custom_command(OUTPUT ${outputs}
      COMMAND protobuf::protoc -I${root} ${ARG_IMPORTS} ${flags} ${proto}
      DEPENDS ${root}/${proto})
    list(APPEND sources ${outputs})
  endforeach()
  add_library(${target} STATIC ${sources})
  target_include_directories(${target} SYSTEM PUBLIC $<BUILD_INTERFACE:${out}>)
  target_link_libraries(${target} PUBLIC protobuf::libprotobuf gRPC::grpc++)
endfunction()
