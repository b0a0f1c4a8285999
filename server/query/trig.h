// Answers a request for the matrix in the trigonometric basis.
#pragma once

#include "dtn/v1/query.pb.h"
#include "server/query/selection.h"

namespace dtn::server {

v1::GetDtnMatrixResponse trig_matrix(const Call& call, Selection& selection,
                                     const v1::TrigBasis& message);

}  // namespace dtn::server
