#include "server/wire/conductivity.h"

#include "core/eit/mesh_body.h"
#include "core/error.h"
#include "server/api_error.h"
#include "server/limits.h"
#include "server/wire/matrix.h"
#include "server/wire/shape.h"

namespace dtn::server {
namespace {

Matrix read_triangles(const v1::Mesh& mesh) {
  Matrix triangles = read_columns(mesh.triangles(), "triangles");
  require_within(triangles.cols(), kMaxTriangles, "triangles");
  return triangles;
}

std::vector<Point> read_mesh_nodes(const v1::Mesh& mesh) {
  return read_points(mesh.nodes(), "mesh nodes", 3 * kMaxTriangles);
}

}  // namespace

Partition read_pixels(const Domain& domain, int count) {
  require_range("the count of pixels", count, 1, kMaxPixels);
  return Partition::pixels(domain, count);
}

Partition read_mesh(const Domain& domain, const v1::Mesh& mesh) {
  return Partition::triangles(domain, read_mesh_nodes(mesh), read_triangles(mesh),
                              mesh.one_based() ? 1 : 0);
}

void fill_in_from_mesh(v1::RegisterSetupRequest& request) {
  if (request.has_shape() || !request.medium().has_mesh()) {
    if (request.electrode_nodes().empty()) return;
    throw ApiError(v1::REASON_BAD_REQUEST, "electrode_nodes need a mesh in place of a shape");
  }
  require_within(request.electrode_nodes_size(), kMaxElectrodes, "electrodes");
  std::vector<std::vector<int>> nodes;
  for (const auto& one : request.electrode_nodes())
    nodes.emplace_back(one.nodes().begin(), one.nodes().end());
  const v1::Mesh& mesh = request.medium().mesh();
  const auto [shape, electrodes] =
      mesh_body(read_mesh_nodes(mesh), read_triangles(mesh), mesh.one_based() ? 1 : 0, nodes);
  *request.mutable_shape()->mutable_outer() = write_curve(shape.outer);
  for (const Curve& hole : shape.holes) *request.mutable_shape()->add_holes() = write_curve(hole);
  for (const auto& [center, width] : electrodes) {
    v1::Electrode& added = *request.add_electrodes();
    *added.mutable_center() = write_point(center);
    added.set_width(width);
  }
}

v1::TrainingOptions cell_options(const v1::Medium& medium) {
  v1::TrainingOptions options;
  options.set_method(v1::METHOD_CELLS);
  const v1::ConductivityMap& map = medium.conductivity_map();
  if (map.has_pixels()) {
    const Matrix pixels = read_columns(map.pixels(), "pixels");
    if (pixels.rows() != pixels.cols()) {
      throw ApiError(
          v1::REASON_BAD_DATA,
          "the conductivity has {} x {} pixels; they cover the body's bounding square, so "
          "there must be N x N",
          pixels.cols(), pixels.rows());
    }
    options.set_pixels(static_cast<int>(pixels.rows()));
  } else if (map.has_values() && !medium.has_mesh()) {
    throw ApiError(v1::REASON_BAD_DATA, "a list of conductivities needs a mesh; pixels are N x N");
  } else if (medium.has_mesh() && !map.has_expression()) {
    *options.mutable_mesh() = medium.mesh();
  }
  return options;
}

std::shared_ptr<Covering> read_covering(const Domain& domain, const v1::TrainingOptions& options) {
  if (options.has_pixels())
    return std::make_shared<Covering>(domain, read_pixels(domain, options.pixels()));
  return options.has_mesh() ? std::make_shared<Covering>(domain, read_mesh(domain, options.mesh()))
                            : nullptr;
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

std::shared_ptr<const ConductivityMap> read_map(std::shared_ptr<const Domain> domain,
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
    std::vector parts{Expression(map.expression())};
    if (map.has_expression_imag()) parts.emplace_back(map.expression_imag());
    return std::make_shared<ConductivityMap>(std::move(domain), std::move(parts));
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
