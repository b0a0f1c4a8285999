#include "server/rpc/documents.h"

#include "formats/attachments.h"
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

}  // namespace dtn::server
