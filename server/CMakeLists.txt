dtn_add_protos(dtn_stored_proto ${PROJECT_SOURCE_DIR} PROTOS server/methods/model.proto)

find_path(GRPC_PROTO_DIR grpc/health/v1/health.proto PATH_SUFFIXES share/grpc-proto REQUIRED)
dtn_add_protos(dtn_health_proto ${GRPC_PROTO_DIR} PROTOS grpc/health/v1/health.proto)

add_library(dtn_server STATIC
  api_error.cc
  cache.cc
  cgroup.cc
  jobs/heartbeat.cc
  jobs/workers.cc
  methods/cells.cc
  methods/electrodes.cc
  methods/laplace.cc
  methods/method.cc
  methods/rbf.cc
  methods/solid_laplace.cc
  methods/stored.cc
  net/access.cc
  net/address.cc
  net/token.cc
  query/accuracy.cc
  query/algorithms.cc
  query/batch.cc
  query/engine.cc
  query/experiment.cc
  query/imager.cc
  query/reference.cc
  query/selection.cc
  query/sites.cc
  query/solid_batch.cc
  query/solution.cc
  query/sources.cc
  query/trig.cc
  rpc/documents.cc
  rpc/domains.cc
  rpc/eit.cc
  rpc/gate.cc
  rpc/health.cc
  rpc/imaging.cc
  rpc/intake.cc
  rpc/jobs.cc
  rpc/operators.cc
  rpc/poisson.cc
  rpc/queries.cc
  rpc/routes.cc
  rpc/sensitivity.cc
  rpc/service.cc
  rpc/setups.cc
  rpc/sketch.cc
  rpc/solid_queries.cc
  scheduler.cc
  server.cc
  store/aliases.cc
  store/catalog.cc
  store/domain_table.cc
  store/erasures.cc
  store/health.cc
  store/job_table.cc
  store/operator_table.cc
  store/postgres.cc
  store/provisional_table.cc
  store/retention.cc
  store/rows.cc
  store/schema.cc
  store/setup_table.cc
  store/sqlite.cc
  ticker.cc
  watch/logging.cc
  watch/metrics.cc
  watch/web_page.cc
  wire/conditions.cc
  wire/conductivity.cc
  wire/electrodes.cc
  wire/images.cc
  wire/matrix.cc
  wire/names.cc
  wire/network.cc
  wire/options.cc
  wire/protocol.cc
  wire/rbf.cc
  wire/report.cc
  wire/setup.cc
  wire/shape.cc
  wire/solid.cc)
target_link_libraries(dtn_server
  PUBLIC dtn_core dtn_proto spdlog::spdlog absl::cleanup
  PRIVATE dtn_formats dtn_stored_proto absl::status absl::strings gRPC::grpc++_reflection
    nlohmann_json::nlohmann_json OpenSSL::Crypto PkgConfig::POSTGRES PkgConfig::PROMETHEUS
    ${HTTP_LIBRARY} SQLite::SQLite3)
dtn_unite(dtn_server)

add_library(dtn_tuning STATIC tuning.cc)
target_include_directories(dtn_tuning PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(dtn_tuning PRIVATE absl::synchronization)
# A sanitizer brings its own allocator.
if(NOT DTN_SANITIZE)
  target_link_libraries(dtn_tuning PRIVATE PkgConfig::JEMALLOC)
  target_compile_definitions(dtn_tuning PRIVATE DTN_JEMALLOC)
endif()

add_executable(dtn-server main.cc signals.cc)
target_compile_definitions(dtn-server PRIVATE DTN_VERSION="${PROJECT_VERSION}")
target_link_libraries(dtn-server PRIVATE dtn_server dtn_tuning dtn_health_proto CLI11::CLI11)
# Reflection describes only what is linked in, and no code refers to the services' descriptors.
set_property(TARGET dtn-server PROPERTY LINK_LIBRARY_OVERRIDE WHOLE_ARCHIVE,dtn_proto,dtn_health_proto)
