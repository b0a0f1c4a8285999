# What `cmake --install` and the Debian package hold: both programs, the C++ client and the MEX file.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(config_dir ${CMAKE_INSTALL_LIBDIR}/cmake/dtn)
install(TARGETS dtn_client dtn_proto EXPORT dtn INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT dtn NAMESPACE dtn:: FILE dtn-targets.cmake DESTINATION ${config_dir})
write_basic_package_version_file(dtn-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/dtn-config.cmake ${PROJECT_BINARY_DIR}/dtn-config-version.cmake
  DESTINATION ${config_dir})
install(DIRECTORY client/cpp/include/dtn ${PROJECT_BINARY_DIR}/generated/dtn
  TYPE INCLUDE FILES_MATCHING PATTERN *.h)
install(DIRECTORY proto/dtn TYPE INCLUDE)
if(NOT DTN_BUILD_PROGRAMS)
  return()
endif()
install(TARGETS dtn dtn-server)
install(DIRECTORY docs examples TYPE DOC PATTERN __pycache__ EXCLUDE)
if(TARGET dtn_call)
  install(TARGETS dtn_call LIBRARY DESTINATION lib/dtn/matlab OPTIONAL)
  install(DIRECTORY client/matlab DESTINATION lib/dtn FILES_MATCHING PATTERN *.m)
endif()
install(FILES README.md CHANGELOG.md TYPE DOC)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_PACKAGE_CONTACT "The dtn developers")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "ca-certificates, fonts-dejavu-core")
# Only programs that use the C++ client need these.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
  "libgrpc++-dev, libprotobuf-dev, protobuf-compiler, protobuf-compiler-grpc, libeigen3-dev")
include(CPack)
