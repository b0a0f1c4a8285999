#include <random>

#include "core/imaging/blob_model.h"
#include "core/imaging/dbar_equation.h"
#include "core/imaging/greit.h"
#include "core/imaging/segment.h"
#include "tests/core/eit_support.h"

namespace dtn {
namespace {

constexpr int kElectrodes = 16;
constexpr double kTolerance = 1e-6;

Blob disk(Point center, double radius, double contrast) {
  Blob blob{.center = center, .contrast = contrast};
  blob.terms[0] = std::log(radius);
  return blob;
}

class Tank : public testing::Test {
 protected:
  Protocol scan(const PairScan& settings) const {
    Protocol protocol = Protocol::of_pairs(settings, kElectrodes);
    protocol.ground(model->electrode_sizes());
    return protocol;
  }

  ComplexVector frame(const Protocol& protocol, Complex conductivity, Complex impedance,
                      const std::optional<Blob>& object = {}) const {
    Medium medium{.zeta = ComplexVector::Constant(kElectrodes, conductivity * impedance)};
    if (object) {
      const Curve outline = object->curve(model->domain());
      medium.inclusions = std::make_shared<Inclusions>(model->domain(), std::span(&outline, 1),
                                                       model->electrodes());
      medium.conductivities = ComplexVector::Constant(1, object->conductivity(1));
    }
    return protocol.read(model->solve(medium, kTolerance)->transfer()) / conductivity;
  }

  Background fit(const Protocol& protocol, const ComplexVector& values,
                 std::optional<Complex> impedance = {}) const {
    BackgroundTask task{.grounded = protocol,
                        .frame = values,
                        .search_tolerance = kTolerance,
                        .tolerance = kTolerance};
    if (impedance) task.impedances = ComplexVector::Constant(kElectrodes, *impedance);
    return fit_background(*model, task);
  }

  // For frames of the adjacent protocol, against water of 2 S/m.
  Baseline baseline() const {
    const ComplexVector water = frame(adjacent, 2, 0);
    const auto background = std::make_shared<Background>(fit(adjacent, water));
    return {background, shared_readings(*background, water)};
  }

  LinearImager imager() const {
    const Baseline water = baseline();
    return {water, BumpJacobian(water.solution(), adjacent)};
  }

  std::unique_ptr<ForwardModel> model = boundary_model(Shape{unit_circle()}, kElectrodes, 0.1);
  Protocol adjacent = scan({});
  Protocol driven = scan({.keep_driven = true});
};

TEST_F(Tank, AFitConvergesWhereTheContactsDominate) {
  for (const Complex impedance : {Complex(1e-3), Complex(50), Complex(20, -10)}) {
    const Complex conductivity(0.4, 0.1);
    const Background found = fit(driven, frame(driven, conductivity, impedance), impedance);
    EXPECT_LT(std::abs(found.conductivity - conductivity), 1e-6);
    EXPECT_LT(std::abs(found.conductivity - conductivity), found.conductivity_error());
  }
}

TEST_F(Tank, AFitFindsTheContactImpedance) {
  for (const double impedance : {1e-3, 0.1, 100.0}) {
    const Background found = fit(driven, frame(driven, 0.4, impedance));
    EXPECT_NEAR(found.conductivity.real(), 0.4, 1e-6);
    EXPECT_NEAR(found.zeta[0].real() / (0.4 * impedance), 1, 1e-4);
  }
}

// The worst case: an error of the frame that looks like one of the conductivity.
TEST_F(Tank, TheEstimateGrowsAsTheContactsHideTheBulk) {
  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  const ComplexVector exact = frame(driven, 0.4, 10);
  const ComplexVector noise = Vector::NullaryExpr(exact.size(), [&] { return normal(random); });
  const ComplexVector bias = frame(driven, 0.4, 0).normalized();
  const Background found =
      fit(driven, exact + 1e-4 * exact.norm() * (noise.normalized() + bias / 2), 10);
  const double error = std::abs(found.conductivity - 0.4);
  EXPECT_LT(error, found.conductivity_error());
  EXPECT_GT(error, found.conductivity_error() / 5);
}

TEST_F(Tank, AFitNamesTheOrderOfItsFrame) {
  const ComplexVector rotated =
      frame(scan({.drive_step = 3, .measure_step = 3, .rotate = true}), 1, 0);
  EXPECT_THAT([&] { fit(adjacent, rotated); }, fails_with("--protocol skip-2 --rotate"));
  EXPECT_THAT([&] { fit(adjacent, 0 * rotated); }, fails_with("all zero"));
}

TEST_F(Tank, WhiteningIsBlindToContactDrifts) {
  const Vector before = frame(driven, 1, 0.01).real();
  const Whitening whitening(driven, before, before);
  const ComplexVector drift = Vector::LinSpaced(kElectrodes, -1, 2);
  const Vector drops = driven.read(ComplexMatrix(drift.asDiagonal())).real();
  EXPECT_LT(whitening(drops).norm(), 1e-12 * whitening(before).norm());
  EXPECT_EQ(whitening.freedom(), driven.size() - kElectrodes);
}

TEST_F(Tank, GatheringIsTheTransposeOfPainting) {
  const Canvas canvas(model->body(), Pixels(model->body(), 20));
  const Vector image = Eigen::ArrayXd::LinSpaced(400, 0, 300).sin();
  const Vector gathered = canvas.gather(image);
  const Vector weights = Eigen::ArrayXd::LinSpaced(gathered.size(), 0, 500).cos();
  EXPECT_NEAR(canvas.paint(weights).dot(image), weights.dot(gathered), 1e-10);
}

TEST_F(Tank, TheShapeJacobianAgreesWithDifferences) {
  const auto water = model->solve({.zeta = ComplexVector::Zero(kElectrodes)}, kTolerance);
  const Vector readings = adjacent.read(water->transfer()).real();
  const Whitening whitening(adjacent, readings, readings);
  BlobModel blob_model(*model, *water, adjacent, whitening);
  std::vector blobs{disk({0.4, 0.2}, 0.25, 0.8), disk({-0.4, -0.3}, 0.2, -0.6)};
  blobs[0].terms.segment<4>(3) << 0.15, -0.1, 0.05, 0.03;
  const Matrix jacobian = blob_model.jacobian(blobs);

  const auto change_at = [&](Index column, double step) {
    std::vector moved = blobs;
    Blob& blob = moved[column / BlobModel::kParameters];
    const Index parameter = column % BlobModel::kParameters;
    if (parameter == Blob::kTerms) {
      blob.contrast += step;
    } else if (parameter == 1 || parameter == 2) {
      blob.center += step * std::exp(blob.terms[0]) * (parameter == 1 ? Point(1, 0) : Point(0, 1));
    } else {
      blob.terms[parameter] += step;
    }
    return blob_model.change(moved);
  };
  // The model solves to 1e-2.
  for (Index column = 0; column < jacobian.cols(); ++column) {
    const Vector difference = (change_at(column, 0.01) - change_at(column, -0.01)) / 0.02;
    const double growth = jacobian.col(column - column % BlobModel::kParameters).norm();
    EXPECT_LT((jacobian.col(column) - difference).norm(), 0.02 * difference.norm() + 2e-3 * growth)
        << "column " << column;
  }
}

// A small disk acts as a dipole: in a linear image, as a change of -2 β σ over its area.
TEST_F(Tank, ALinearImageHasAWeakObjectsPlaceAndStrength) {
  const Blob object = disk({0.3, -0.4}, 0.2, 0.05);
  const LinearImager water = imager();
  const Canvas canvas(model->body(), Pixels(model->body(), 50));
  const Image image =
      water.image(water.baseline().normalised(frame(adjacent, 2, 0, object)), {canvas});
  const Vector values = canvas.mask().array().isNaN().select(0, 2 * image.values);
  Index lowest = 0;
  values.minCoeff(&lowest);
  EXPECT_LT(length(pixel_centers(model->domain(), 50)[lowest] - object.center), 0.06);
  EXPECT_NEAR(values.sum() * 0.04 * 0.04 / (-2 * 0.05 * 2 * kPi * 0.2 * 0.2), 1, 0.1);
  EXPECT_LT(image.misfit, 0.02);
}

TEST_F(Tank, SegmentationRecoversAnObjectAndInventsNone) {
  const Blob object = disk({-0.35, 0.25}, 0.25, 0.95);
  const LinearImager water = imager();
  const auto objects_in = [&](const ComplexVector& values) {
    return segment(*model, water, water.baseline().normalised(values));
  };
  const Segmentation found = objects_in(frame(adjacent, 2, 0, object));
  ASSERT_EQ(found.blobs.size(), 1);
  EXPECT_LT(length(found.blobs[0].center - object.center), 0.01);
  EXPECT_NEAR(std::exp(found.blobs[0].terms[0]), 0.25, 0.01);
  EXPECT_TRUE(objects_in(frame(adjacent, 2.1, 0)).blobs.empty());
}

TEST_F(Tank, SamplingIsExactForAPlane) {
  const Canvas points(model->domain(), std::vector<Position>{{0.31, -0.52, 0}, {-0.7, 0.1, 0}});
  Vector plane(100);
  for (Index i = 0; const Point center : pixel_centers(model->domain(), 10))
    plane[i++] = dot(center, {2, 3});
  EXPECT_TRUE(points.sample(Pixels(model->body(), 10), plane)
                  .isApprox(Eigen::Vector2d(0.62 - 1.56, -1.4 + 0.3), 1e-12));
}

// Against its definition, with drawn noise and an object that the forward model solves.
TEST_F(Tank, GreitHasTheNoiseFigureThatItStates) {
  const Baseline water = baseline();
  const GreitImager greit(water, Lattice(water.solution(), GreitImager::pixels_of(model->body())));
  const Canvas canvas(model->body(), GreitImager::pixels_of(model->body()));
  const Tikhonov& tikhonov = greit.tikhonov();
  const double regularisation = greit.regularisation_for(0.8);
  const auto image_of = [&](const Vector& whitened) -> Eigen::ArrayXd {
    const Vector image = greit.paint(canvas, tikhonov.estimate(whitened, regularisation).amounts);
    return canvas.mask().array().isNaN().select(0, image);
  };
  const Vector signal = tikhonov.whitened(
      (water.normalised(frame(adjacent, 2, 0, disk(0, 0.05, 0.1))) - water.reference).real());
  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  Eigen::ArrayXd variances = Eigen::ArrayXd::Zero(canvas.mask().size());
  for (int draw = 0; draw < 500; ++draw)
    variances +=
        image_of(Vector::NullaryExpr(signal.size(), [&] { return normal(random); })).square() / 500;
  EXPECT_NEAR(signal.cwiseAbs().mean() * variances.sqrt().sum() / image_of(signal).abs().sum(), 0.8,
              0.04);
}

TEST_F(Tank, TheFiguresOfMeritOfADiskWithARing) {
  const Canvas canvas(model->body(), Pixels(model->body(), 200));
  const Vector image = Vector::NullaryExpr(canvas.mask().size(), [&](Index i) {
    const double distance = (canvas.points()[i] - Position(0.4, 0, 0)).norm();
    return distance < 0.2 ? 1 : distance < 0.4 ? -0.1 : 0;
  });
  const Merit merit =
      merit_of(image, canvas, Pixels(model->body(), 200), Position::Zero(), {0, 0.5, 0});
  EXPECT_NEAR(merit.amplitude_response / (kPi * 20 * 20), 1 - 0.3, 0.01);
  EXPECT_NEAR(merit.position_error, 0.1, 0.005);
  EXPECT_NEAR(merit.resolution, 0.2, 0.005);
  EXPECT_NEAR(merit.shape_deformation, 0, 0.01);
  EXPECT_NEAR(merit.ringing, 0.3, 0.01);
}

// For a radial transform, ln σ(0) = -1/π ∫ t(r) / r dr holds beyond the first order.
TEST(Dbar, TheEquationIsExactAtTheCentreOfARadialTransform) {
  static constexpr double kSpacing = 0.25;
  const ComplexVector k = ComplexVector::NullaryExpr(Index{32} * 32, [](Index i) {
    const auto [row, column] = std::div(i, Index{32});
    return kSpacing * Complex(static_cast<double>(column) - 15.5, static_cast<double>(row) - 15.5);
  });
  const Eigen::ArrayXd squares = k.cwiseAbs2();
  const auto found = DbarEquation(k, kSpacing, ComplexVector::Zero(1))
                         .conductivities((-3 * squares * (-squares / 2).exp()).matrix());
  EXPECT_NEAR(std::log(found.value_or(Vector::Ones(1))[0]), 3 / kPi, 0.02);
}

}  // namespace
}  // namespace dtn
