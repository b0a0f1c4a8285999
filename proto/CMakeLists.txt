dtn_add_protos(dtn_proto ${CMAKE_CURRENT_SOURCE_DIR}
  PROTOS
    dtn/v1/body.proto
    dtn/v1/condition.proto
    dtn/v1/document.proto
    dtn/v1/domain.proto
    dtn/v1/eit.proto
    dtn/v1/error.proto
    dtn/v1/health.proto
    dtn/v1/matrix.proto
    dtn/v1/options.proto
    dtn/v1/query.proto
    dtn/v1/rbf.proto
    dtn/v1/recording.proto
    dtn/v1/setup.proto
    dtn/v1/sketch.proto
    dtn/v1/training.proto
  SERVICES dtn/v1/eit_service.proto dtn/v1/service.proto)
