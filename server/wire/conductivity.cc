#include "server/wire/conductivity.h"

#include "core/eit/mesh_body.h"
#include "core/error.h"
#include "server/api_error.h"
#include "server/limits.h"
#include "server/wire/matrix.h"
#include "server/wire/shape.h"
#include "server/wire/solid.h"

namespace dtn::server {

Pixels read_pixels(const Body& body, int count) {
  require_range("the count of pixels", count, 1, kMaxPixels);
  Pixels pixels(body, count);
  require_within(pixels.size(), std::int64_t{8} * kMaxPixels * kMaxPixels, "voxels");
  return pixels;
}

Partition read_mesh(const Body& body, const v1::Mesh& mesh) {
  return {read_elements(mesh, body.dimension()), body};
}

void fill_in_from_mesh(v1::RegisterSetupRequest& request) {
  if (request.has_shape() || !request.medium().has_mesh()) {
    if (request.electrode_nodes().empty()) return;
    throw ApiError(v1::REASON_BAD_REQUEST, "electrode_nodes need a mesh in place of a shape");
  }
  require_within(request.electrode_nodes_size(), kMaxElectrodes, "electrodes");
  const v1::Mesh& mesh = request.medium().mesh();
  if (mesh.has_tetrahedra()) {
    *request.mutable_shape()->mutable_surface()->mutable_mesh() = mesh;
    for (int number = 1; const auto& one : request.electrode_nodes()) {
      if (one.nodes().empty())
        throw ApiError(v1::REASON_BAD_DATA, "electrode {} has no nodes", number);
      *request.add_electrodes()->mutable_nodes() = one.nodes();
      ++number;
    }
    return;
  }
  std::vector<std::vector<int>> nodes;
  for (const auto& one : request.electrode_nodes())
    nodes.emplace_back(one.nodes().begin(), one.nodes().end());
  const auto [shape, electrodes] = mesh_body(read_elements(mesh, 2), nodes);
  *request.mutable_shape()->mutable_outer() = write_curve(shape.outer);
  for (const Curve& hole : shape.holes) *request.mutable_shape()->add_holes() = write_curve(hole);
  for (const auto& [center, width] : electrodes) {
    v1::Electrode& added = *request.add_electrodes();
    *added.mutable_center() = write_point(center);
    added.set_width(width);
  }
}

v1::TrainingOptions cell_options(const v1::Medium& medium, int dimension) {
  v1::TrainingOptions options;
  options.set_method(v1::METHOD_CELLS);
  const v1::ConductivityMap& map = medium.conductivity_map();
  if (map.has_pixels()) {
    const Matrix pixels = read_columns(map.pixels(), "pixels");
    if (dimension == 2 ? pixels.rows() != pixels.cols() : pixels.cols() % pixels.rows() != 0) {
      throw ApiError(
          v1::REASON_BAD_DATA,
          "the conductivity has {} x {} pixels; they cover the body's bounding square, so "
          "there must be {}N x N",
          pixels.cols(), pixels.rows(), dimension == 2 ? "" : "layers of ");
    }
    options.set_pixels(static_cast<int>(pixels.rows()));
    if (dimension == 3) options.set_layers(static_cast<int>(pixels.cols() / pixels.rows()));
  } else if (map.has_values() && !medium.has_mesh()) {
    throw ApiError(v1::REASON_BAD_DATA, "a list of conductivities needs a mesh; pixels are N x N");
  } else if (medium.has_mesh() && !map.has_expression()) {
    *options.mutable_mesh() = medium.mesh();
  }
  return options;
}

std::shared_ptr<Covering> read_covering(const Body& body, const v1::TrainingOptions& options) {
  if ((options.layers() != 0) != (options.has_pixels() && body.dimension() == 3))
    throw ApiError(v1::REASON_BAD_OPTIONS, "layers go with pixels on a solid");
  if (options.has_mesh()) return std::make_shared<Covering>(body, read_mesh(body, options.mesh()));
  if (!options.has_pixels()) return nullptr;
  require_range("the count of pixels", options.pixels(), 1, kMaxPixels);
  require_range("the count of layers", options.layers(), 0, kMaxVoxels);
  const Pixels pixels(body, options.pixels(), options.layers());
  if (body.dimension() == 3)
    require_within(pixels.size(), kMaxVoxels, "voxels with a conductivity");
  return std::make_shared<Covering>(body, Partition(pixels));
}

ComplexVector read_numbers(const v1::Matrix& real, const v1::Matrix* imag, std::string_view field) {
  const Matrix reals = read_columns(real, field);
  ComplexVector numbers = reals.reshaped();
  if (imag == nullptr) return numbers;
  const Matrix imags = read_columns(*imag, field);
  if (imags.rows() != reals.rows() || imags.cols() != reals.cols())
    throw ApiError(v1::REASON_BAD_DATA, "the real and imaginary parts of {} differ in shape",
                   field);
  numbers.imag() = imags.reshaped();
  return numbers;
}

std::shared_ptr<const ConductivityMap> read_map(std::shared_ptr<const Body> body,
                                                const v1::Medium& medium,
                                                std::shared_ptr<const Covering> covering) {
  const v1::ConductivityMap& map = medium.conductivity_map();
  if (medium.has_conductivity_map() &&
      (medium.has_conductivity() || map.real_case() == v1::ConductivityMap::REAL_NOT_SET ||
       (map.has_expression() ? map.has_numbers_imag() : map.has_expression_imag()))) {
    throw ApiError(v1::REASON_BAD_REQUEST,
                   "give the conductivity in one form: a number, an expression, pixels or values");
  }
  if (map.has_expression()) {
    std::vector parts{Expression(map.expression(), body->dimension())};
    if (map.has_expression_imag()) parts.emplace_back(map.expression_imag(), body->dimension());
    return std::make_shared<ConductivityMap>(std::move(body), std::move(parts));
  }
  if (!covering) return nullptr;
  const Index count = covering->partition.size();
  ComplexVector values = ComplexVector::Ones(count);
  if (medium.has_conductivity_map()) {
    values =
        read_numbers(map.has_pixels() ? map.pixels() : map.values(),
                     map.has_numbers_imag() ? &map.numbers_imag() : nullptr, "the conductivity");
  }
  if (values.size() != count) {
    throw ApiError(v1::REASON_BAD_DATA,
                   "there are {} conductivities for {} elements; give one for each", values.size(),
                   count);
  }
  return std::make_shared<ConductivityMap>(std::move(covering), std::move(values));
}

}  // namespace dtn::server
