# dtn_unite(TARGET)
#
# Compiles the target's sources of each folder as one unit, since most of a file's time goes into the
# same headers of Eigen and gRPC. So names that are private to a file must differ within its folder.
function(dtn_unite target)
  set_target_properties(${target} PROPERTIES
    UNITY_BUILD ${DTN_UNITY}
    UNITY_BUILD_MODE GROUP
    UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    string(MAKE_C_IDENTIFIER "in_${folder}" group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()
