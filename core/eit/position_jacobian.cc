// The derivative by the electrodes' positions.

#include "core/eit/geometry_jacobians.h"
#include "core/eit/readings.h"

namespace dtn {
namespace {

// Where the field is read beside an end, as a share of the room there.
constexpr double kBesideAnEnd = 0.02;

// One electrode's part in a protocol's drives and measures. Each result has one row.
class Slider {
 public:
  Slider(const ForwardSolution& solution, const Protocol& protocol, Index number)
      : solution_(solution),
        protocol_(protocol),
        number_(number),
        electrode_(solution.electrodes()[number]),
        loop_(solution.domain().loops()[electrode_.loop]),
        patterns_(protocol.drives.rows(), protocol.drives.cols() + protocol.measures.cols()) {
    patterns_ << protocol.drives, protocol.measures;
    room_ = electrode_.width() > 0 ? electrode_.width() : loop_.length();
    for (const auto& [loop, begin, end] : solution.electrodes()) {
      if (loop != electrode_.loop || begin == electrode_.begin) continue;
      room_ = std::min(
          {room_, loop_.wrapped(begin - electrode_.end), loop_.wrapped(electrode_.begin - end)});
    }
  }

  Phasors derivative() const {
    if (electrode_.width() == 0 || solution_.medium().model == ElectrodeModel::kGap) {
      const Phasors slope = mean_slope();
      const Phasors currents{patterns_.row(number_), 0 * slope.errors};
      return sum(paired(currents, slope), 1, paired(slope, currents));
    }
    return sum(growth(electrode_.end, 1), -1, growth(electrode_.begin, -1));
  }

 private:
  static Phasors sum(const Phasors& a, double factor, const Phasors& b) {
    return {a.values + factor * b.values, a.errors + std::abs(factor) * b.errors};
  }

  Phasors paired(const Phasors& u, const Phasors& v) const {
    const Index measures = protocol_.measures.cols();
    return products(u, {v.values.rightCols(measures), v.errors.rightCols(measures)}, protocol_);
  }

  Phasors field_at(double s, bool slope = false) const {
    const Place place = loop_.at(s);
    const Position tangent = to_position(-turned_right(place.normal));
    return solution_.field(patterns_, std::array{to_position(place.point)},
                           {&tangent, slope ? 1U : 0U});
  }

  Phasors mean_slope() const {
    if (electrode_.width() > 0)
      return sum(field_at(electrode_.end), -1, field_at(electrode_.begin))
          .times(1 / electrode_.width());
    const Phasors ahead = field_at(electrode_.end + 1e-3 * room_, true);
    return sum(ahead, 1, field_at(electrode_.end - 1e-3 * room_, true)).times(0.5);
  }

  // U - u
  Phasors drop_at(double s) const {
    Phasors drop = field_at(s);
    drop.values = solution_.transfer().row(number_).lazyProduct(patterns_) - drop.values;
    return drop;
  }

  // As an end moves outwards: -(U - u)(V - v) / ζ there. For a nearly ideal contact that is hard to
  // read, and the limit -(π / 4) σ A B is better, where U - u = A √r beyond the end.
  Phasors growth(double end, double outwards) const {
    const Complex zeta = solution_.medium().zeta[number_];
    const double near = kBesideAnEnd * room_;
    const Place beside = loop_.at(end + outwards * near / 100);
    const Point inside = beside.point - near / 100 * beside.normal;
    const Complex sigma = solution_.medium().conductivity_at(std::array{to_position(inside)})[0];
    const auto intensity = [&](double r) {
      return drop_at(end + outwards * r).times(1 / std::sqrt(r));
    };
    const auto extrapolated = [&](double r) {
      return sum(intensity(r).times(2), -1, intensity(2 * r));
    };
    Phasors factor = extrapolated(near);
    factor.errors += (factor.values - extrapolated(2 * near).values).cwiseAbs() / 2 +
                     10 * std::abs(zeta * sigma) / near * factor.values.cwiseAbs();
    Phasors ideal = paired(factor, factor).times(-kPi / 4 * sigma);
    if (zeta == 0.0) return ideal;
    const Phasors drop = drop_at(end);
    Phasors exact = paired(drop, drop).times(-1.0 / zeta);
    const auto largest = [](const Matrix& errors) {
      return errors.array().isNaN().select(0, errors).maxCoeff();
    };
    return largest(ideal.errors) < largest(exact.errors) ? ideal : exact;
  }

  const ForwardSolution& solution_;
  const Protocol& protocol_;
  Index number_;
  const Footprint& electrode_;
  const Loop& loop_;
  Matrix patterns_;
  double room_;
};

}  // namespace

Phasors position_jacobian(const ForwardSolution& solution, const Protocol& protocol) {
  const Index count = protocol.drives.rows();
  Phasors result{ComplexMatrix(count, protocol.size()), Matrix(count, protocol.size())};
  for (Index l = 0; l < count; ++l) {
    const Phasors row = Slider(solution, protocol, l).derivative();
    result.values.row(l) = row.values;
    result.errors.row(l) = row.errors;
  }
  return result;
}

}  // namespace dtn
