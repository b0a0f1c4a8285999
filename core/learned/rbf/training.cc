#include "core/learned/rbf/training.h"

#include <random>

#include "core/error.h"
#include "core/numerics/least_squares.h"

namespace dtn {
namespace {

using Random = std::mt19937_64;

// Relative to the longest column. Wide neurons are nearly dependent, and this bounds their weights.
constexpr double kRidge = 1e-13;

double uniform(Random& random, double low, double high) {
  return std::uniform_real_distribution(low, high)(random);
}

// The loss is |probes(u) - wanted|², in the neurons' own coordinates.
struct Samples {
  std::vector<Probe> probes;
  Vector wanted;
  double data_size = 0;
};

std::vector<Point> random_interior(const Region& region, int count, Random& random) {
  const Region::Lattice& lattice = region.lattice();
  if (lattice.points.empty())
    throw Error(Fault::kGeometry, "the domain is too thin for an RBF network; use the lifting");
  std::vector<Point> points;
  while (std::ssize(points) < count) {
    const Point jitter{uniform(random, -0.5, 0.5) * (lattice.x[1] - lattice.x[0]),
                       uniform(random, -0.5, 0.5) * (lattice.y[1] - lattice.y[0])};
    const Point point = lattice.points[random() % lattice.points.size()] + jitter;
    if (region.domain().nearest(point).height < -region.domain().resolution())
      points.push_back(point);
  }
  return points;
}

// One at random in each of `count` equal parts of the boundary.
std::vector<Place> random_boundary(const Domain& domain, int count, Random& random) {
  std::vector<Place> places;
  auto loop = domain.loops().begin();
  double passed = 0;
  for (int k = 0; k < count; ++k) {
    const double s = domain.perimeter() * (k + uniform(random, 0.001, 0.999)) / count;
    while (s - passed > loop->length()) passed += (loop++)->length();
    places.push_back(loop->at(s - passed));
  }
  return places;
}

Samples draw_samples(const Region& region, const MixedProblem& problem, const RbfOptions& options,
                     const RbfNetwork& frame, Random& random) {
  const std::vector<Point> points =
      random_interior(region, options.interior_samples.value_or(10 * options.neurons), random);
  const std::vector<Place> places = random_boundary(
      region.domain(), options.boundary_samples.value_or(4 * options.neurons), random);
  Samples samples{.wanted = Vector(points.size() + places.size())};
  const double area = frame.unit * frame.unit;
  samples.wanted.head(std::ssize(points)) =
      area * tabulate({&problem.source(), 1}, region.domain(), points);
  for (const Point point : points)
    samples.probes.push_back(frame.own({.point = point, .laplacian = area}));
  for (const Place& place : places) {
    const MixedProblem::Stretch& stretch = problem.stretch_at(place);
    const double size = std::hypot(stretch.alpha, stretch.beta / frame.unit);
    samples.wanted[std::ssize(samples.probes)] = problem.value_at(place) / size;
    const double factor = std::sqrt(options.penalty) / size;
    samples.probes.push_back(
        frame.own({place.point, factor * stretch.alpha, factor * stretch.beta * place.normal}));
  }
  samples.data_size =
      std::max(samples.wanted.cwiseAbs().maxCoeff(), std::numeric_limits<double>::min());
  samples.wanted /= samples.data_size;
  samples.wanted.tail(std::ssize(places)) *= std::sqrt(options.penalty);
  return samples;
}

void start(const RbfOptions& options, Random& random, RbfNetwork& network) {
  const Index count = options.neurons;
  const auto columns = static_cast<Index>(std::ceil(std::sqrt(count)));
  const Index rows = (count + columns - 1) / columns;
  const auto across = [&](Index k, Index of) {
    const double share = of == 1 ? 0.5 : static_cast<double>(k) / static_cast<double>(of - 1);
    return std::lerp(-options.margin, 1 + options.margin,
                     options.random_start ? uniform(random, 0, 1) : share);
  };
  network.shapes.resize(3 * count);
  network.weights.resize(count);
  for (Index k = 0; k < count; ++k) {
    network.shapes[3 * k] = across(k % columns, columns);
    network.shapes[3 * k + 1] = across(k / columns, rows);
    network.shapes[3 * k + 2] =
        options.width * (options.random_start ? uniform(random, 0.6, 1.2) : 1);
    network.weights[k] = options.random_start ? uniform(random, -0.05, 0.05) : 0;
  }
}

void train_everything(const Samples& samples, const TrustRegionOptions& options,
                      const IterationCallback& callback, RbfNetwork& network) {
  const Index count = network.weights.size();
  const auto model = [&](const Vector& point) -> Residuals {
    const Matrix by_weights = responses(network.basis, point.tail(3 * count), samples.probes);
    return {.values = product(by_weights, point.head(count)) - samples.wanted,
            .jacobian = [&, point, by_weights] {
              Matrix jacobian(by_weights.rows(), 4 * count);
              jacobian << by_weights, shape_jacobian(network.basis, point.tail(3 * count),
                                                     point.head(count), samples.probes);
              return jacobian;
            }};
  };
  Vector point(4 * count);
  point << network.weights, network.shapes;
  point = minimise(model, point, options, callback);
  network.weights = point.head(count);
  network.shapes = point.tail(3 * count);
}

// The residual is the part of the data that no weights can reach. Its Jacobian, by Kaufman's
// approximation, is the same part of the Jacobian at fixed weights.
void train_shapes(const Samples& samples, const TrustRegionOptions& options,
                  const IterationCallback& callback, RbfNetwork& network) {
  const double ridge =
      kRidge * responses(network.basis, network.shapes, samples.probes).colwise().norm().maxCoeff();
  const auto factorise = [&](const Vector& shapes) {
    return LeastSquares::factorise(responses(network.basis, shapes, samples.probes),
                                   Vector::Constant(network.weights.size(), ridge));
  };
  const auto model = [&](const Vector& shapes) -> Residuals {
    const LeastSquares factors = factorise(shapes);
    return {.values = -factors.remainder(samples.wanted), .jacobian = [&, shapes, factors] {
              return factors.remainder(shape_jacobian(
                  network.basis, shapes, factors.solve(samples.wanted), samples.probes));
            }};
  };
  network.shapes = minimise(model, network.shapes, options, callback);
  network.weights = factorise(network.shapes).solve(samples.wanted);
}

}  // namespace

void RbfOptions::validate() const {
  require_range("the count of neurons", neurons, 1, 512);
  require_range("the margin", margin, 0, 100);
  require_range("the width", width, 1e-4, 100);
  require_range("the count of interior samples", interior_samples.value_or(1), 1, 10'000);
  require_range("the count of boundary samples", boundary_samples.value_or(1), 1, 10'000);
  require_range("the penalty", penalty, 1e-12, 1e12);
  trust_region.validate();
}

TrainedRbf train_rbf(const Region& region, const MixedProblem& problem, const RbfOptions& options,
                     const std::function<void(const std::vector<double>&)>& progress) {
  options.validate();
  problem.require_solvable(region);
  const Frame bounds = region.bounds();
  const double half = std::max(bounds.half_x, bounds.half_y);
  TrainedRbf result{.network = {.origin = bounds.center - Point(half, half),
                                .unit = 2 * half,
                                .basis = options.basis}};
  RbfNetwork& network = result.network;
  Random random(options.seed);
  const Samples samples = draw_samples(region, problem, options, network, random);
  start(options, random, network);
  const auto callback = [&](double loss) {
    result.losses.push_back(loss);
    if (progress) progress(result.losses);
  };
  (options.eliminate_weights ? train_shapes : train_everything)(samples, options.trust_region,
                                                                callback, network);
  network.weights *= samples.data_size;

  if (problem.pure_neumann()) network.offset = -audit(network, problem, region).boundary_mean;
  result.audit = audit(network, problem, region);
  network.value_error = result.audit.value_error;
  network.slope_error = result.audit.slope_error;
  return result;
}

}  // namespace dtn
