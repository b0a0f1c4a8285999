#include "server/rpc/documents.h"

#include "formats/attachments.h"
#include "formats/device_file.h"
#include "formats/setup_file.h"
#include "formats/shape_file.h"

namespace dtn::server {

v1::RegisterDomainRequest handle(const Call& /*call*/, const v1::ReadDomainRequest& request) {
  const v1::Document& document = request.document();
  v1::RegisterDomainRequest domain;
  *domain.mutable_shape() =
      read_shape_file(formats::Attachments(document), document.path(), document.smooth());
  return domain;
}

v1::RegisterSetupRequest handle(const Call& /*call*/, const v1::ReadSetupRequest& request) {
  const v1::Document& document = request.document();
  return read_setup_file(formats::Attachments(document), document.path(), document.smooth());
}

v1::Recording handle(const Call& /*call*/, const v1::ReadRecordingRequest& request) {
  const formats::DeviceFile file(
      {request.path(), request.size(), request.head(), request.settings()});
  v1::Recording recording = file.description();
  if (!request.piece().empty())
    *recording.mutable_frames() = file.frames(request.first_frame(), request.piece());
  return recording;
}

}  // namespace dtn::server
