add_library(dtn_formats STATIC
  attachments.cc
  binary.cc
  conductivity.cc
  device_file.cc
  devices/device.cc
  devices/draeger.cc
  devices/goe_mf.cc
  devices/manchester.cc
  devices/sheffield.cc
  eidors_model.cc
  gmsh.cc
  images/labels.cc
  images/mask.cc
  images/organs.cc
  images/png.cc
  images/regions.cc
  images/tracing.cc
  json_node.cc
  line_reader.cc
  mesh_file.cc
  npy.cc
  number.cc
  points.cc
  setup_file.cc
  shape_file.cc
  surface_file.cc
  surfaces/faces.cc
  surfaces/obj.cc
  surfaces/ply.cc
  surfaces/stl.cc
  table.cc
  table_file.cc
  text_table.cc
  units.cc)
target_include_directories(dtn_formats PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(dtn_formats
  PUBLIC dtn_proto Eigen3::Eigen fmt::fmt nlohmann_json::nlohmann_json absl::strings
  PRIVATE ${CSV_LIBRARY} PNG::PNG absl::cleanup)
dtn_unite(dtn_formats)
