// A trained operator to and from the bytes that are stored; see model.proto.
#pragma once

#include <string>

#include "core/cells/simplices.h"
#include "core/laplace/operator.h"
#include "core/laplace/solid/nodes.h"
#include "core/learned/network/training.h"
#include "core/learned/rbf/network.h"

namespace dtn::server {

// The network has no factors if the method is adaptive.
std::string encode_model(const BoundaryFit& model, const Network& network);
std::pair<BoundaryFit, Network> decode_model(const std::string& bytes,
                                             const BoundaryCondition& condition);

// With the degree of its polynomials.
std::string encode_grid(const Simplices& grid, int degree);
std::pair<Simplices, int> decode_grid(const std::string& bytes);

// For Laplace's equation on a solid.
struct SolidModel {
  Simplices grid;
  SurfaceNodes nodes;
  Network network;
  Matrix entry_errors;  // Of the network's matrix.
};

std::string encode_solid(const SolidModel& model);
SolidModel decode_solid(const std::string& bytes);

std::string encode_rbf(const RbfNetwork& network);
RbfNetwork decode_rbf(const std::string& bytes);

}  // namespace dtn::server
