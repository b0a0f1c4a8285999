add_library(dtn_files STATIC
  files/colours.cc
  files/device_recording.cc
  files/disk.cc
  files/file.cc
  files/film.cc
  files/frames.cc
  files/headings.cc
  files/json.cc
  files/mat.cc
  files/measurements.cc
  files/npy.cc
  files/output.cc
  files/picture.cc
  files/recording.cc
  files/samples.cc
  files/spool.cc
  files/vtk.cc)
target_include_directories(dtn_files PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(dtn_files
  PUBLIC dtn_client dtn_formats
  PRIVATE PkgConfig::MATIO PkgConfig::CAIRO GIF::GIF absl::cleanup)

add_executable(dtn
  commands/answers.cc
  commands/datasets.cc
  commands/domains.cc
  commands/eit.cc
  commands/figures.cc
  commands/frames.cc
  commands/image.cc
  commands/image_report.cc
  commands/image_series.cc
  commands/poisson.cc
  commands/queries.cc
  commands/resources.cc
  commands/setups.cc
  commands/solid_figures.cc
  commands/training.cc
  conditions.cc
  experiment.cc
  grammar.cc
  interruption.cc
  main.cc
  measured.cc
  progress_bar.cc
  series.cc
  session.cc)
target_compile_definitions(dtn PRIVATE DTN_VERSION="${PROJECT_VERSION}")
target_link_libraries(dtn PRIVATE dtn_files CLI11::CLI11 absl::cleanup)
dtn_unite(dtn_files)
dtn_unite(dtn)
