add_subdirectory(cpp)
if(DTN_BUILD_PROGRAMS)
  add_subdirectory(cli)
endif()
