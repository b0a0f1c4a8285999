#include <gtest/gtest.h>

#include <atomic>
#include <random>
#include <thread>

#include "core/cells/solid_grid.h"
#include "core/eit/cells/cell_solution.h"
#include "core/eit/cells/solid_cells.h"
#include "core/numerics/parallel.h"

namespace dtn {
namespace {

struct Measures {
  double volume = 0;
  double inclusion = 0;
  double misplaced = 0;
  double pad = 0;
  bool all_regular = true;
};

Measures measures_of(const Solid& solid, const Pad& pad,
                     const std::shared_ptr<const Shell>& inclusion) {
  Simplices grid = grid_over(solid, nullptr);
  resolve(grid, {&pad, 1});
  resolve(grid, *inclusion);
  const ClippedSolid cells = clip(grid, {.solid = solid,
                                         .pads = {&pad, 1},
                                         .inclusions = {&inclusion, 1},
                                         .uppermost = [](std::uint64_t /*around*/) { return 0; },
                                         .layers = 2});
  const Polynomials& polynomials = Polynomials::of(3, 2);
  Measures found{.pad = cells.shortfalls[0]};
  for (int cell = 0; cell < cells.mesh.size(); ++cell) {
    const CellShape shape = cells.mesh.shape(cell);
    for (std::size_t q = 0; const Barycentric& at : polynomials.fine.rule.points) {
      const double part = polynomials.fine.rule.weights[q++] * shape.measure(at);
      found.volume += part;
      found.inclusion += cells.mesh.cells[cell].inclusion == 0 ? part : 0;
      found.misplaced += part * cells.mesh.cells[cell].misplaced;
      found.all_regular &=
          shape.jacobian(at).determinant() * shape.jacobian(shape.center()).determinant() > 0;
    }
  }
  for (const BoundaryFace& face : cells.boundary)
    found.pad +=
        face.pad == 0 ? face_mass(cells.mesh, polynomials, face).topLeftCorner<4, 4>().sum() : 0;
  return found;
}

// By Archimedes, the part of a sphere within r of a point on it has the area πr².
TEST(SolidClipping, KeepsVolumesAndAreasAndTurnsNothingInsideOut) {
  std::mt19937 random(1);
  const auto within = [&](double low, double high) {
    return Position(
        Position::NullaryExpr([&] { return std::uniform_real_distribution(low, high)(random); }));
  };
  for (int trial = 0; trial < 8; ++trial) {
    const Solid ball(ellipsoid(Position::Zero(), Position::Ones(), 0, ""));
    const Position axes = within(0.08, 0.4);
    const double radius = within(0.03, 0.5).x();
    const Position center = within(-0.3, 0.3);
    const Pad pad = Pad::round(ball, within(-1, 1).normalized(), radius);
    const Measures found = measures_of(ball, pad, ellipsoid(center, axes, 40.0 * trial, ""));
    EXPECT_TRUE(found.all_regular);
    EXPECT_NEAR(found.volume, 4 * kPi / 3, std::min(found.misplaced, 1e-3));
    EXPECT_NEAR(found.inclusion, 4 * kPi / 3 * axes.prod(),
                std::min(found.misplaced, 0.01 * found.inclusion));
    EXPECT_NEAR(found.pad / (kPi * radius * radius), 1, 2e-3);
  }
}

TEST(SolidClipping, FollowsFlatFacesAndTheirEdgesExactly) {
  const Polygon ell{{{{0, 0}}, {{2, 0.1}}, {{2, 1}}, {{1.1, 0.9}}, {{1, 2}}, {{0, 2}}}};
  const Solid prism(Shape{ell}, 0.7);
  const Polygon wedge{{{{0.2, 0.3}}, {{0.9, 0.4}}, {{0.3, 0.8}}}};
  const Measures found = measures_of(prism, Pad::rectangle(prism, {0, 1.9, 0.3}, 0.5, 0.2),
                                     tube(std::make_shared<Domain>(Shape{wedge}), 0, 0.7));
  EXPECT_NEAR(found.volume, 0.7 * 2.9, 1e-4);
  EXPECT_NEAR(found.inclusion, 0.7 * 0.17, 1e-4);
  EXPECT_NEAR(found.pad, 0.1, 1e-4);
}

TEST(Jobs, GiveTheSameAnswerOnAnyCountOfCores) {
  const auto tank = std::make_shared<Solid>(Shape{Circle{0, 1}}, 1.0);
  std::vector<SolidElectrode> electrodes;
  for (const Position& center : ring_around(*tank, 0.5, 6, {}, false))
    electrodes.push_back({.center = center, .radius = 0.2});
  const auto cells =
      std::make_shared<SolidCells>(tank, place_electrodes(*tank, electrodes), nullptr, 1);
  const auto transfer_on = [&](int cores) {
    const JobScope job(cores);
    CellModel model(std::make_shared<CellOperator>(cells, cells->first_grid(nullptr), 3));
    return ComplexMatrix(model.solve({.zeta = ComplexVector::Constant(6, 0.1)}, 1)->transfer());
  };
  EXPECT_EQ(transfer_on(2), transfer_on(5));
}

TEST(Jobs, LeaveOneCoreFree) {
  const JobScope job(4);
  std::atomic<int> running = 0;
  std::atomic<int> most = 0;
  share_within_job(30, [&](int /*task*/) {
    const int now = ++running;
    if (now > most) most = now;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    --running;
  });
  EXPECT_GT(most, 1);
  EXPECT_LE(most, 3);
}

}  // namespace
}  // namespace dtn
