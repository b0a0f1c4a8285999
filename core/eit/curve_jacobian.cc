// The derivative by an inclusion's outline, by Hadamard's formula.

#include "core/eit/geometry_jacobians.h"
#include "core/eit/readings.h"
#include "core/error.h"
#include "core/geometry/canonical.h"
#include "core/numerics/quadrature.h"

namespace dtn {
namespace {

constexpr int kPanels = 48;
constexpr int kMostHalvings = 14;
constexpr double kPanelShare = 1e-4;  // Of the whole integral, what one panel may miss.
constexpr double kOffset = 0.02;      // From the outline, over a panel's length.
constexpr std::size_t kMostParameters = 1024;

struct Panel {
  double begin = 0;
  double span = 0;
};

std::vector<Panel> even_panels(const Loop& loop) {
  std::vector<Panel> panels;
  for (int chord = 0; chord < std::ssize(loop.chords()); ++chord) {
    const double span = loop.start_of(chord + 1) - loop.start_of(chord);
    const int parts = static_cast<int>(std::ceil(kPanels * span / loop.length()));
    for (int part = 0; part < parts; ++part)
      panels.push_back({loop.start_of(chord) + span * part / parts, span / parts});
  }
  return panels;
}

// For each node, how the readings change as its stretch of outline moves outwards.
struct OutlineRates {
  std::vector<Place> nodes;
  std::vector<Index> panels;  // Of each node.
  Phasors rates;
};

// With σ inside and σ' outside, that is -(σ - σ') ∂τu ∂τv - (1 / σ' - 1 / σ) j j, for the currents
// j across the outline. Each factor is read on the side where it keeps its digits.
OutlineRates outline_rates(const ForwardSolution& solution, const Protocol& protocol,
                           const Loop& loop, std::span<const Panel> panels, int order,
                           double offset) {
  const GaussRule rule = gauss_legendre(order);
  OutlineRates result;
  std::array<std::vector<Point>, 2> points;
  std::array<std::vector<Point>, 2> directions;
  std::array<std::vector<Complex>, 2> factors;
  for (Index panel = 0; panel < std::ssize(panels); ++panel) {
    const auto [begin, span] = panels[panel];
    for (int k = 0; k < order; ++k) {
      const Place node = loop.at(begin + span * (1 + rule.nodes[k]) / 2);
      const std::array sides{node.point - 1e-5 * span * node.normal,
                             node.point + 1e-5 * span * node.normal};
      if (solution.domain().nearest(sides[1]).height >= 0) continue;
      const ComplexVector sigma = solution.medium().conductivity_at(to_positions(sides));
      if (sigma[0] == sigma[1]) continue;
      const int high = std::abs(sigma[0]) > std::abs(sigma[1]) ? 0 : 1;
      const Complex most = sigma[high];
      const Complex least = sigma[1 - high];
      const bool metal = std::isinf(most.real());
      const double signed_span = high == 0 ? -span : span;
      const Point towards_high = offset * signed_span * node.normal;
      const double weight = signed_span * rule.weights[k] / 2;
      result.nodes.push_back(node);
      result.panels.push_back(panel);
      points[0].push_back(node.point + towards_high);
      directions[0].push_back(turned_right(node.normal));
      factors[0].push_back(metal ? 0 : weight * (most - least));
      points[1].push_back(node.point - towards_high);
      directions[1].push_back(node.normal);
      factors[1].push_back(weight * least * (metal ? 1 : 1.0 - least / most));
    }
  }
  const Index count = std::ssize(result.nodes);
  result.rates = {ComplexMatrix::Zero(count, protocol.size()),
                  Matrix::Zero(count, protocol.size())};
  for (int part = 0; count > 0 && part < 2; ++part) {
    const Phasors slopes = slope_products(solution, protocol, to_positions(points.at(part)),
                                          to_positions(directions.at(part)));
    const auto factor = ComplexVector::Map(factors.at(part).data(), count);
    result.rates.values += factor.asDiagonal() * slopes.values;
    result.rates.errors += factor.cwiseAbs().asDiagonal() * slopes.errors;
  }
  return result;
}

// Halves panels where two rules disagree: at corners, at crossings and beside electrodes.
std::vector<Panel> adapted_panels(const ForwardSolution& solution, const Protocol& protocol,
                                  const Loop& loop) {
  std::vector<Panel> open = even_panels(loop);
  std::vector<Panel> done;
  double allowed = 0;
  for (int level = 0; !open.empty(); ++level) {
    ComplexMatrix misses = ComplexMatrix::Zero(std::ssize(open), protocol.size());
    for (const auto& [order, sign] : {std::pair(3, -1.0), {4, 1.0}}) {
      const auto [nodes, panels, rates] =
          outline_rates(solution, protocol, loop, open, order, kOffset);
      const ComplexMatrix finite = rates.values.array().isFinite().select(rates.values, 0);
      for (Index i = 0; const Index panel : panels) misses.row(panel) += sign * finite.row(i++);
      if (level == 0) allowed = kPanelShare * finite.cwiseAbs().colwise().sum().maxCoeff();
    }
    for (Index k = 0; const auto [begin, span] : std::exchange(open, {})) {
      if (level < kMostHalvings && misses.row(k++).cwiseAbs().maxCoeff() > allowed) {
        open.insert(open.end(), {{begin, span / 2}, {begin + span / 2, span / 2}});
      } else {
        done.push_back({begin, span});
      }
    }
  }
  return done;
}

// A row for each parameter: how fast it moves the outline outwards at each node.
Matrix normal_speeds(const Domain& domain, Curve curve, double size, std::span<const Place> nodes) {
  const std::vector<double*> parameters = parameters_of(curve);
  const auto* ellipse = std::get_if<Ellipse>(&curve);
  Matrix speeds = Matrix::Zero(std::ssize(parameters), std::ssize(nodes));
  for (Index row = 0; double* parameter : parameters) {
    const bool is_angle = ellipse != nullptr && parameter == &ellipse->angle_degrees;
    const double step = is_angle ? 1e-5 : std::max(1e-9 * size, 1e4 * domain.resolution());
    const double given = *parameter;
    for (const double sign : {-1, 1}) {
      *parameter = given + sign * step;
      const Loop moved(edges_of(canonical(curve, "an inclusion"), domain.to_user(0)), 0);
      for (Index i = 0; const Place& node : nodes)
        speeds(row, i++) -= sign * moved.height_above(node.point) / (2 * step);
    }
    *parameter = given;
    ++row;
  }
  return speeds;
}

}  // namespace

std::vector<double*> parameters_of(Curve& curve) {
  std::vector<double*> all;
  const auto add = [&](Point& point) {
    auto& parts = reinterpret_cast<double(&)[2]>(point);
    all.insert(all.end(), {&parts[0], &parts[1]});
  };
  std::visit(Match{[&](Polygon& polygon) {
                     for (Vertex& vertex : polygon.vertices) add(vertex.point);
                   },
                   [&](Circle& circle) {
                     add(circle.center);
                     all.push_back(&circle.radius);
                   },
                   [&](Ellipse& ellipse) {
                     add(ellipse.center);
                     all.insert(all.end(), {&ellipse.semi_axis_x, &ellipse.semi_axis_y,
                                            &ellipse.angle_degrees});
                   },
                   [&](Spline& spline) { std::ranges::for_each(spline.points, add); },
                   [&](Fourier& series) {
                     std::ranges::for_each(series.cos, add);
                     std::ranges::for_each(series.sin, add);
                   }},
             curve);
  return all;
}

// The field is read a little off the outline, and extrapolated to it. A coarser rule checks the
// sum.
Phasors curve_jacobian(const ForwardSolution& solution, const Protocol& protocol, int inclusion) {
  const Inclusions& inclusions = *solution.medium().inclusions;
  const Loop& loop = inclusions.loops()[inclusion];
  Curve curve = inclusions.curves()[inclusion];
  if (const std::size_t count = parameters_of(curve).size(); count > kMostParameters) {
    throw Error(Fault::kLimit, "inclusion {} has {} parameters; the limit is {}", inclusion + 1,
                count, kMostParameters);
  }
  const std::vector<Panel> panels = adapted_panels(solution, protocol, loop);
  const auto integral = [&](int order, double offset) {
    const auto [nodes, owners, rates] =
        outline_rates(solution, protocol, loop, panels, order, offset);
    const Matrix speeds = normal_speeds(solution.domain(), curve, loop.length(), nodes);
    return Phasors{mixed_product(speeds, rates.values), product(speeds.cwiseAbs(), rates.errors)};
  };
  const Phasors near = integral(4, kOffset);
  const ComplexMatrix drift = near.values - integral(4, 2 * kOffset).values;
  return {near.values + drift, near.errors + drift.cwiseAbs() / 4 +
                                   (near.values - integral(3, kOffset).values).cwiseAbs()};
}

ShapeJacobian outline_jacobian(const ForwardSolution& solution, const Protocol& protocol) {
  ShapeJacobian result{.values = Matrix(0, protocol.size())};
  for (const Loop& loop : solution.medium().inclusions->loops()) {
    const auto [nodes, owners, rates] =
        outline_rates(solution, protocol, loop, even_panels(loop), 2, kOffset);
    result.nodes.insert(result.nodes.end(), nodes.begin(), nodes.end());
    result.values.conservativeResize(std::ssize(result.nodes), Eigen::NoChange);
    result.values.bottomRows(std::ssize(nodes)) = rates.values.real();
  }
  return result;
}

}  // namespace dtn
