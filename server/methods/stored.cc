#include "server/methods/stored.h"

#include "server/methods/model.pb.h"

#include "core/laplace/solid/held_faces.h"

namespace dtn::server {
namespace {

void put(const Matrix& matrix, stored::Matrix* out) {
  out->set_rows(matrix.rows());
  out->set_cols(matrix.cols());
  out->mutable_entries()->Add(matrix.data(), matrix.data() + matrix.size());
}

Matrix get(const stored::Matrix& in) {
  return Eigen::Map<const Matrix>(in.entries().data(), in.rows(), in.cols());
}

void put(Point point, stored::Point* out) {
  out->set_x(point.real());
  out->set_y(point.imag());
}

Point get(const stored::Point& in) { return {in.x(), in.y()}; }

void put(const Place& place, stored::Place* out) {
  out->set_loop(place.loop);
  out->set_s(place.s);
  put(place.point, out->mutable_point());
  put(place.normal, out->mutable_normal());
}

Place get(const stored::Place& in) {
  return {.loop = in.loop(), .s = in.s(), .point = get(in.point()), .normal = get(in.normal())};
}

void put(const Sources& sources, stored::Sources* out) {
  out->set_scale(sources.scale);
  for (const Point charge : sources.charges) put(charge, out->add_charges());
  for (const LineSource& line : sources.lines) {
    auto& added = *out->add_lines();
    put(line.root, added.mutable_root());
    put(line.tip, added.mutable_tip());
    added.set_jump(line.jump);
    for (const LineSource::Family& family : line.families) {
      auto& terms = *added.add_families();
      terms.set_exponent(family.exponent);
      terms.set_count(family.count);
      terms.set_logs(family.logs);
    }
  }
}

Sources get(const stored::Sources& in) {
  Sources sources{.scale = in.scale()};
  for (const auto& charge : in.charges()) sources.charges.push_back(get(charge));
  for (const auto& line : in.lines()) {
    sources.lines.push_back(
        {.root = get(line.root()), .tip = get(line.tip()), .jump = line.jump()});
    for (const auto& family : line.families()) {
      sources.lines.back().families.push_back(
          {.exponent = family.exponent(), .count = family.count(), .logs = family.logs()});
    }
  }
  return sources;
}

void put(const Collocation& collocation, stored::Collocation* out) {
  for (const Place& place : collocation.points) put(place, out->add_points());
  put(collocation.weights, out->mutable_weights());
  for (const Place& place : collocation.checks) put(place, out->add_checks());
  for (const Patch& patch : collocation.patches) {
    auto& added = *out->add_patches();
    put(patch.middle, added.mutable_middle());
    added.set_begin(patch.begin);
    added.set_end(patch.end);
    added.set_checks(patch.checks);
    added.set_slope_factor(patch.slope_factor);
  }
  for (const SharpPoint& sharp : collocation.sharp_points) {
    auto& added = *out->add_sharp_points();
    put(sharp.point, added.mutable_point());
    added.set_alpha(sharp.alpha);
    added.set_margin(sharp.margin);
    added.set_blind_spot(sharp.blind_spot);
  }
}

Collocation get(const stored::Collocation& in) {
  Collocation collocation{.weights = get(in.weights())};
  for (const auto& place : in.points()) collocation.points.push_back(get(place));
  for (const auto& place : in.checks()) collocation.checks.push_back(get(place));
  for (const auto& patch : in.patches()) {
    collocation.patches.push_back({.middle = get(patch.middle()),
                                   .begin = patch.begin(),
                                   .end = patch.end(),
                                   .checks = patch.checks(),
                                   .slope_factor = patch.slope_factor()});
  }
  for (const auto& sharp : in.sharp_points()) {
    collocation.sharp_points.push_back({.point = get(sharp.point()),
                                        .alpha = sharp.alpha(),
                                        .margin = sharp.margin(),
                                        .blind_spot = sharp.blind_spot()});
  }
  return collocation;
}

stored::Grid stored_grid(const Simplices& grid, int degree) {
  stored::Grid out;
  out.set_dimension(grid.dimension());
  out.set_degree(degree);
  for (const Position& vertex : grid.vertices())
    out.mutable_coordinates()->Add(vertex.begin(), vertex.end());
  for (const auto& [corners, owner] : grid.cells()) {
    out.mutable_cells()->Add(corners.begin(), corners.begin() + grid.dimension() + 1);
    out.add_cells(owner);
  }
  return out;
}

Simplices get(const stored::Grid& in) {
  std::vector<Position> vertices;
  for (int k = 0; k < in.coordinates_size(); k += 3)
    vertices.emplace_back(in.coordinates().data() + k);
  std::vector<Simplex> cells;
  for (int k = 0; k < in.cells_size(); k += in.dimension() + 2) {
    Simplex& cell = cells.emplace_back(Simplex{.owner = in.cells(k + in.dimension() + 1)});
    std::copy_n(in.cells().begin() + k, in.dimension() + 1, cell.corners.begin());
  }
  return {in.dimension(), std::move(vertices), cells};
}

template <typename Message>
Message parsed(const std::string& bytes) {
  Message message;
  if (!message.ParseFromString(bytes)) throw std::runtime_error("a stored model cannot be read");
  return message;
}

}  // namespace

std::string encode_model(const BoundaryFit& model, const Network& network) {
  stored::Model out;
  put(model.sources, out.mutable_sources());
  put(model.collocation, out.mutable_collocation());
  for (const Matrix& factor : network.factors) put(factor, out.add_network());
  return out.SerializeAsString();
}

std::pair<BoundaryFit, Network> decode_model(const std::string& bytes,
                                             const BoundaryCondition& condition) {
  const auto in = parsed<stored::Model>(bytes);
  Network network;
  for (const auto& factor : in.network()) network.factors.push_back(get(factor));
  return {BoundaryFit::factorise(get(in.sources()), get(in.collocation()), condition),
          std::move(network)};
}

std::string encode_grid(const Simplices& grid, int degree) {
  return stored_grid(grid, degree).SerializeAsString();
}

std::pair<Simplices, int> decode_grid(const std::string& bytes) {
  const auto in = parsed<stored::Grid>(bytes);
  return {get(in), in.degree()};
}

std::string encode_solid(const SolidModel& model) {
  stored::SolidModel out;
  *out.mutable_grid() = stored_grid(model.grid, kLaplaceDegree);
  const auto& [points, normals, weights] = model.nodes;
  Matrix nodes(7, weights.size());
  for (Index k = 0; k < nodes.cols(); ++k) nodes.col(k) << points[k], normals[k], weights[k];
  put(nodes, out.mutable_nodes());
  for (const Matrix& factor : model.network.factors) put(factor, out.add_network());
  put(model.entry_errors, out.mutable_entry_errors());
  return out.SerializeAsString();
}

SolidModel decode_solid(const std::string& bytes) {
  const auto in = parsed<stored::SolidModel>(bytes);
  const Matrix nodes = get(in.nodes());
  SolidModel model{.grid = get(in.grid()),
                   .nodes = {.weights = nodes.row(6)},
                   .entry_errors = get(in.entry_errors())};
  for (const auto node : nodes.colwise()) {
    model.nodes.points.emplace_back(node.head<3>());
    model.nodes.normals.emplace_back(node.segment<3>(3));
  }
  for (const auto& factor : in.network()) model.network.factors.push_back(get(factor));
  return model;
}

std::string encode_rbf(const RbfNetwork& network) {
  stored::RbfNetwork out;
  put(network.origin, out.mutable_origin());
  out.set_unit(network.unit);
  out.set_basis(static_cast<int>(network.basis));
  put(network.shapes, out.mutable_shapes());
  put(network.weights, out.mutable_weights());
  out.set_offset(network.offset);
  out.set_value_error(network.value_error);
  out.set_slope_error(network.slope_error);
  return out.SerializeAsString();
}

RbfNetwork decode_rbf(const std::string& bytes) {
  const auto in = parsed<stored::RbfNetwork>(bytes);
  return {.origin = get(in.origin()),
          .unit = in.unit(),
          .basis = static_cast<Basis>(in.basis()),
          .shapes = get(in.shapes()),
          .weights = get(in.weights()),
          .offset = in.offset(),
          .value_error = in.value_error(),
          .slope_error = in.slope_error()};
}

}  // namespace dtn::server
