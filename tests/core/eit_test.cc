#include "core/eit/accuracy.h"
#include "core/eit/readings.h"
#include "core/geometry/locate.h"
#include "tests/core/eit_support.h"

namespace dtn {
namespace {

constexpr double kAim = 1e-7;

double largest(const ComplexMatrix& values) { return values.cwiseAbs().maxCoeff(); }

// With k = (1 - σ) / (1 + σ), a concentric disk of radius ρ turns the mode n of a current on the
// unit circle into the potential (1 + k ρ²ⁿ) / (1 - k ρ²ⁿ) / n.
TEST(BoundaryEngine, MatchesTheSeriesForAConcentricDisk) {
  constexpr int kCount = 8;
  constexpr double kWidth = 0.3;
  const Complex inside(3, 1);
  const auto model = boundary_model(Shape{unit_circle()}, kCount, kWidth);
  Medium medium = medium_with(*model, 0, {Circle{0, 0.7}}, {inside});
  medium.model = ElectrodeModel::kGap;
  const auto solution = model->solve(medium, kAim);

  ComplexMatrix series = ComplexMatrix::Zero(kCount, kCount);
  for (int n = 1; n < 100'000; ++n) {
    if (n % kCount == 0) continue;
    const Complex echo = (1.0 - inside) / (1.0 + inside) * std::pow(0.7, 2 * n);
    const double mean = std::sin(n * kWidth / 2) / (n * kWidth / 2);
    for (int l = 0; l < kCount; ++l) {
      series(l, 0) += (1.0 + echo) / (1.0 - echo) * mean * mean *
                      std::cos(2 * kPi * n * l / kCount) / (kPi * n);
    }
  }
  const double error = largest(solution->transfer().col(0) - series.col(0));
  EXPECT_LT(error, solution->error() * largest(series) + 1e-9);
  EXPECT_LT(solution->error(), 1e-6);
}

class Phantom : public testing::Test {
 protected:
  ComplexVector readings(const Medium& of) const {
    return voltages(*model->solve(of, kAim), protocol).values;
  }

  std::unique_ptr<ForwardModel> model = boundary_model(Shape{l_shape()}, 7, 0.2);
  std::vector<Curve> organs{Ellipse{{0.6, 0.5}, 0.3, 0.15, 20}, box({0.3, 1.2}, {0.6, 1.6})};
  Medium medium = medium_with(*model, 0.05, organs, {4, 0.5});
  Protocol protocol = pair_scan(*model, {.keep_driven = true});
};

TEST_F(Phantom, IsReciprocalWithinItsEstimate) {
  const auto solution = model->solve(medium, kAim);
  const ComplexMatrix& transfer = solution->transfer();
  EXPECT_LT(largest(transfer - transfer.transpose()), 2 * solution->error() * largest(transfer));
  EXPECT_LT(solution->error(), 1e-5);
}

TEST_F(Phantom, GivesTheSameSolutionWhateverCameBefore) {
  const ComplexVector first = readings(medium);
  readings(medium_with(*model, 0.3, organs, {0, kInfinity}));
  readings(medium_with(*model, 0.05, organs, {9, 0.1}));
  EXPECT_EQ(readings(medium), first);
}

TEST_F(Phantom, HasAContactJacobianThatAgreesWithDifferences) {
  const Phasors jacobian = model->solve(medium, kAim)->contact_jacobian(protocol);
  Medium more = medium;
  Medium less = medium;
  more.zeta[2] += 1e-4;
  less.zeta[2] -= 1e-4;
  const ComplexVector difference = (readings(more) - readings(less)) / 2e-4;
  EXPECT_LT(largest(jacobian.values.row(2).transpose() - difference), 1e-4 * largest(difference));
}

// The second organ is exactly four of the pixels.
TEST_F(Phantom, HasACellJacobianThatAgreesWithDifferences) {
  organs[1] = box({0.25, 1.25}, {0.75, 1.75});
  const auto with = [&](double inside) { return medium_with(*model, 0.05, organs, {4, inside}); };
  const CellJacobian jacobian =
      model->solve(with(2), kAim)->jacobian({protocol, Partition(Pixels(model->body(), 8))});
  const Vector sum = jacobian.values(std::array{9, 10, 17, 18}, Eigen::all).colwise().sum();
  const ComplexVector difference = (readings(with(2.02)) - readings(with(1.98))) / 0.04;
  EXPECT_LT(largest(sum - difference), 1e-3 * largest(difference));
}

TEST(BoundaryEngine, RefinesForAnInclusionBesideTheWall) {
  const auto model = boundary_model(Shape{unit_circle()}, 8, 0.2);
  const Medium medium = medium_with(*model, 0.01, {Circle{std::polar(0.797, 0.4), 0.2}}, {0});
  const double first = model->solve(medium, kAim)->error();
  double last = 0;
  answer_accurately(*model, medium, {},
                    {[&](double aim) { return model->solve(medium, aim); },
                     [&](const ForwardSolution& solution) { return last = solution.error(); }});
  EXPECT_GT(first, kDefaultVoltageTolerance);
  EXPECT_LT(last, kDefaultVoltageTolerance);
}

TEST(Proxies, StandForAnyDeepChargeAroundCornersAndHoles) {
  constexpr double kDepth = 0.12;
  const Domain domain(Shape{l_shape(), {Circle{{0.5, 0.5}, 0.05}}});
  const Proxies proxies(domain, kDepth);
  std::vector<Point> deep = pixel_centers(domain, 60);
  std::erase_if(deep, [&](Point point) { return domain.nearest(point).height > -kDepth; });
  ASSERT_GT(std::ssize(deep), 3 * std::ssize(proxies.points()));
  const Matrix charges = proxies.charges(charge_rows(domain, deep, {.points = proxies.probes()}));
  const std::vector<Point> wall = points_of(even_nodes(domain, 1000));
  const Matrix missed = product(charge_rows(domain, proxies.points(), {.points = wall}), charges) -
                        charge_rows(domain, deep, {.points = wall});
  EXPECT_LT(missed.cwiseAbs().maxCoeff(), 1e-7);
}

TEST(Electrodes, AreCutAtCornersAndCoveredOnce) {
  const Domain domain(Shape{l_shape()});
  const std::vector<Electrode> given{{{1, 1}, 0.4}, {{0.5, 0}, 0.3}};
  const std::vector<Footprint> electrodes = place_electrodes(domain, given);
  std::array<double, 2> widths{};
  for (const auto& [electrode, begin, end] : cut_electrodes(domain, electrodes, 1, {})) {
    widths.at(electrode) += end - begin;
    const Loop& loop = domain.loops().front();
    EXPECT_NEAR(length(loop.at(end).point - loop.at(begin).point), end - begin, 1e-12);
  }
  EXPECT_THAT(widths, testing::Pointwise(testing::DoubleNear(1e-12), {0.4, 0.3}));
}

}  // namespace
}  // namespace dtn
