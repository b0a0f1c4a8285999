// A trained operator to and from the bytes that are stored; see model.proto.
#pragma once

#include <string>

#include "core/laplace/operator.h"

namespace dtn::server {

std::string encode_model(const Operator::Model& model);
Operator::Model decode_model(const std::string& bytes);

}  // namespace dtn::server
