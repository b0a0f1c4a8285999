// Meshes, pixels and varying conductivities from their messages.
#pragma once

#include "core/eit/conductivity.h"
#include "dtn/v1/options.pb.h"
#include "dtn/v1/setup.pb.h"

namespace dtn::server {

// The grid of this size, as for an image.
Pixels read_pixels(const Body& body, int count);
Partition read_mesh(const Body& body, const v1::Mesh& mesh);
// The outline and the electrodes of a request that has a mesh in place of a shape.
void fill_in_from_mesh(v1::RegisterSetupRequest& request);

// The options of a cell operator, without electrodes, for this medium's pixels or mesh.
v1::TrainingOptions cell_options(const v1::Medium& medium, int dimension);
// Null if the options have neither.
std::shared_ptr<Covering> read_covering(const Body& body, const v1::TrainingOptions& options);
// `covering` is that of the medium's options. Null for a uniform background without a mesh.
std::shared_ptr<const ConductivityMap> read_map(std::shared_ptr<const Body> body,
                                                const v1::Medium& medium,
                                                std::shared_ptr<const Covering> covering);

// Row by row. `imag` may be null.
ComplexVector read_numbers(const v1::Matrix& real, const v1::Matrix* imag, std::string_view field);

}  // namespace dtn::server
