// Laplace's queries, for an operator on a solid.
#pragma once

#include "dtn/v1/query.pb.h"
#include "server/query/selection.h"

namespace dtn::server {

v1::EvaluateInteriorResponse on_solid(const Call& call, Selection& selection,
                                      const v1::EvaluateInteriorRequest& request);
v1::ApplyDtnResponse on_solid(const Call& call, Selection& selection,
                              const v1::ApplyDtnRequest& request);
v1::GetDtnMatrixResponse on_solid(const Call& call, Selection& selection,
                                  const v1::GetDtnMatrixRequest& request);
v1::GetSpectrumResponse on_solid(const Call& call, Selection& selection,
                                 const v1::GetSpectrumRequest& request);

}  // namespace dtn::server
