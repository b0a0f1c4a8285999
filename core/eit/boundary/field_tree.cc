#include "core/eit/boundary/field_tree.h"

#include "core/eit/boundary/bisection.h"
#include "core/laplace/kernels.h"
#include "core/numerics/simd.h"

namespace dtn {
namespace {

constexpr int kSeriesTerms = 24;
constexpr Index kSeriesSize = Index{2} * kSeriesTerms;
// A box is a leaf if it has few targets, or few pairs of a target and a neighbour.
constexpr Index kFewTargets = 32;
constexpr Index kFewPairs = 6000;
// A line source costs as much as this many charges. Its pole at the tip slows its series as much as
// this factor in its strength would.
constexpr Index kLineCost = 60;
constexpr double kLinePole = 1e4;

struct TreeTarget {
  Point point;
  Index index = 0;
};

// Σ aₖ Re wᵏ + bₖ Im wᵏ, where w = (z - center) / radius. The columns are a₀, b₀, a₁, b₁, …
struct Series {
  Point center;
  double radius = 1;
  Matrix coefficients;
};

// Both parts of each wᵏ, with a row for each w = (point - center) / radius. With directions, their
// derivatives along those follow in as many rows again.
DTN_FMA_KERNEL void fill_powers(const Targets& targets, Point center, double radius,
                                Eigen::Ref<Matrix> table) {
  const Index count = targets.size();
  const Index slopes = std::ssize(targets.directions);
  const Index stride = table.outerStride();
  Matrix parts(count, 4);
  for (Index i = 0; i < count; ++i) {
    const Point w = (targets.points[i] - center) * (1 / radius);
    const Point along = slopes > 0 ? targets.directions[i] * (1 / radius) : 0;
    parts.row(i) << w.real(), w.imag(), along.real(), along.imag();
  }
  table.leftCols(2).setZero();
  table.col(0).head(count).setOnes();
  const double* x = parts.col(0).data();
  const double* y = parts.col(1).data();
  const double* dx = parts.col(2).data();
  const double* dy = parts.col(3).data();
  for (Index k = 1; k < kSeriesTerms; ++k) {
    const double* real = table.data() + (2 * k - 2) * stride;
    const double* imag = real + stride;
    double* next = table.data() + 2 * k * stride;
    const auto order = static_cast<double>(k);
#pragma omp simd
    for (Index i = 0; i < count; ++i) {
      next[i] = real[i] * x[i] - imag[i] * y[i];
      next[stride + i] = real[i] * y[i] + imag[i] * x[i];
    }
#pragma omp simd
    for (Index i = 0; i < slopes; ++i) {
      next[count + i] = order * (real[i] * dx[i] - imag[i] * dy[i]);
      next[stride + count + i] = order * (real[i] * dy[i] + imag[i] * dx[i]);
    }
  }
}

Matrix powers_of(std::span<const Point> points) {
  Matrix table(std::ssize(points), kSeriesSize);
  fill_powers({points}, 0, 1, table);
  return table;
}

// The same polynomial about another centre: each (α + β w)ᵏ follows from the last.
Series shifted(const Series& series, Point center, double radius) {
  const Point alpha = (center - series.center) / series.radius;
  const double beta = radius / series.radius;
  Matrix shift = Matrix::Zero(kSeriesSize, kSeriesSize);
  std::array<Point, kSeriesTerms> power{1};
  for (Index k = 0; k < kSeriesTerms; ++k) {
    for (Index l = k; l >= 0; --l) {
      if (k > 0) power[l] = alpha * power[l] + (l > 0 ? beta * power[l - 1] : 0);
      shift.block<2, 2>(2 * k, 2 * l) << power[l].real(), -power[l].imag(), power[l].imag(),
          power[l].real();
    }
  }
  return {center, radius, product(series.coefficients, shift)};
}

// Points on the unit circle, and the map from a harmonic function's values there to its series.
struct FourierRule {
  FourierRule() {
    for (Index j = 0; j < kSeriesSize; ++j)
      points.push_back(std::polar(1.0, kPi * static_cast<double>(j) / kSeriesTerms));
    to_series = powers_of(points) / kSeriesTerms;
    to_series.col(0) /= 2;
  }

  std::vector<Point> points;
  Matrix to_series;
};

}  // namespace

class FieldTree::Descent {
 public:
  Descent(const FieldTree& tree, const Targets& targets, Field& field)
      : tree_(tree), targets_(targets), field_(field) {}

  void visit(std::span<TreeTarget> own, const Series& inherited, const Neighbours& given) const {
    Box box;
    for (const TreeTarget& target : own) box.include(target.point);
    const double radius = std::max(box.diagonal() / 2, 1e-14 * tree_.scale_);
    Series series = shifted(inherited, box.center(), radius);
    const Neighbours near = absorb(box, given, series);
    const Index cost = std::ssize(near.charges) + kLineCost * std::ssize(near.lines) +
                       kMaxOrder * std::ssize(near.stretches);
    const Index count = std::ssize(own);
    if (count <= kFewTargets || (count * cost <= kFewPairs && count <= kTargetBlock))
      return evaluate(own, series, near);
    const Index half = bisect(own, box, [](const TreeTarget& one) { return one.point; });
    visit(own.first(half), series, near);
    visit(own.subspan(half), series, near);
  }

 private:
  // Adds to the series what is far from the box, and returns the rest.
  Neighbours absorb(const Box& box, const Neighbours& given, Series& series) const {
    Neighbours near;
    near.charges = given.charges;
    for (Stretch* stretch : given.stretches) approach(*stretch, box, near);
    const auto far = std::ranges::partition(near.charges, [&](const Charge& charge) {
      return std::norm(charge.point - series.center) < std::norm(charge.reach * series.radius);
    });
    add_charges(far, series);
    near.charges.erase(far.begin(), far.end());
    for (const Line* line : given.lines) {
      const LineSource& source = line->source.lines.front();
      if (distance_to_segment(series.center, source.root, source.tip) <
          line->reach * series.radius) {
        near.lines.push_back(line);
      } else {
        add_line(*line, series);
      }
    }
    return near;
  }

  // A stretch dissolves into its charges once the box is clear of it.
  void approach(Stretch& stretch, const Box& box, Neighbours& near) const {
    if (!stretch.is_near(box)) {
      const double size = column_sizes(stretch.charges()).sum();
      append_charges(stretch, tree_.reach_for(size), near.charges);
    } else if (stretch.is_polynomial() || stretch.length() < box.diagonal() ||
               stretch.halves().empty()) {
      near.stretches.push_back(&stretch);
    } else {
      for (Stretch& half : stretch.halves()) approach(half, box, near);
    }
  }

  static void append_charges(const Stretch& stretch, double reach, std::vector<Charge>& charges) {
    for (Index j = 0; const Point node : stretch.nodes())
      charges.push_back({node, stretch.charges().col(j++).data(), reach});
  }

  static void gather(std::span<const Charge> charges, Eigen::Ref<Matrix> strengths) {
    for (Index j = 0; const Charge& charge : charges)
      std::copy_n(charge.strengths, strengths.rows(), strengths.col(j++).data());
  }

  // -ln|z - s| = -ln|s - c| + Re Σ ((z - c) / (s - c))ᵏ / k
  void add_charges(std::span<const Charge> charges, Series& series) const {
    if (charges.empty()) return;
    std::vector<Point> inverses(charges.size());
    std::ranges::transform(charges, inverses.begin(), [&](const Charge& charge) {
      const Point offset = charge.point - series.center;
      return offset * (series.radius / std::norm(offset));
    });
    Matrix table = powers_of(inverses);
    kernels::potential(inverses, 0, series.radius / tree_.scale_, table.data());
    Matrix strengths(series.coefficients.rows(), table.rows());
    gather(charges, strengths);
    const Matrix moments = product(strengths, table);
    series.coefficients.col(0) -= moments.col(0);
    for (Index k = 1; k < kSeriesTerms; ++k) {
      series.coefficients.middleCols<2>(2 * k) +=
          moments.middleCols<2>(2 * k) * (1 / static_cast<double>(k));
    }
  }

  static void add_line(const Line& line, Series& series) {
    static const FourierRule rule;
    std::vector<Point> ring = rule.points;
    for (Point& point : ring) point = series.center + series.radius * point;
    const Matrix rows = line.source.rows({ring});
    series.coefficients += product(
        outer_product(line.strengths, rows.rightCols(line.strengths.cols())), rule.to_series);
  }

  // Halves a stretch until its nodes serve all the points, or it is a polynomial.
  static void resolve(Stretch& stretch, std::span<const Point> points, Neighbours& near) {
    if (stretch.is_polynomial() ||
        std::ranges::none_of(points, [&](Point point) { return stretch.is_near(point); }) ||
        stretch.halves().empty())
      return near.stretches.push_back(&stretch);
    for (Stretch& half : stretch.halves()) resolve(half, points, near);
  }

  // Puts right the kernels at the targets that are too near for a stretch's nodes.
  static void correct(const Stretch& stretch, const Targets& targets, Eigen::Ref<Matrix> kernel) {
    for (Index i = 0; i < targets.size(); ++i) {
      if (!stretch.is_near(targets.points[i])) continue;
      // Any other is so short that its potential is nothing.
      const auto [value, slope] =
          stretch.is_polynomial()
              ? stretch.near_kernels(targets.points[i],
                                     targets.derivative() ? targets.directions[i] : 0)
              : Stretch::Kernels{Stretch::Kernel::Zero(), Stretch::Kernel::Zero()};
      kernel.row(i) = value;
      if (targets.derivative()) kernel.row(targets.size() + i) = slope;
    }
  }

  // One product, with a column of the kernel for each charge, term and line's function. Its rows
  // are the values, and then the slopes.
  void evaluate(std::span<const TreeTarget> own, const Series& series,
                const Neighbours& given) const {
    std::vector<Index> indices(own.size());
    std::ranges::transform(own, indices.begin(), &TreeTarget::index);
    const TargetList list = TargetList::chosen(targets_, indices);
    const Targets targets = list;
    const Index count = targets.size();
    Neighbours near;
    for (Stretch* stretch : given.stretches) resolve(*stretch, targets.points, near);
    for (const Stretch* stretch : near.stretches) append_charges(*stretch, 0, near.charges);
    near.charges.insert(near.charges.end(), given.charges.begin(), given.charges.end());
    Index size = std::ssize(near.charges) + kSeriesSize;
    for (const Line* line : given.lines) size += line->strengths.cols();

    Matrix kernel(targets.derivative() ? 2 * count : count, size);
    Matrix strengths(series.coefficients.rows(), size);
    gather(near.charges, strengths);
    Index column = 0;
    for (const Charge& charge : near.charges) {
      double* out = kernel.col(column++).data();
      kernels::potential(targets.points, charge.point, tree_.scale_, out);
      if (targets.derivative())
        kernels::potential_slope(targets.points, list.directions.data(), charge.point, out + count);
    }
    for (Index k = 0; const Stretch* stretch : near.stretches)
      correct(*stretch, targets, kernel.middleCols(kMaxOrder * k++, kMaxOrder));
    for (const Line* line : given.lines) {
      const Index width = line->strengths.cols();
      strengths.middleCols(column, width) = line->strengths;
      kernel.block(0, column, count, width) = line->source.rows({targets.points}).rightCols(width);
      if (targets.derivative())
        kernel.block(count, column, count, width) = line->source.rows(targets).rightCols(width);
      column += width;
    }
    strengths.rightCols(kSeriesSize) = series.coefficients;
    fill_powers(targets, series.center, series.radius, kernel.rightCols(kSeriesSize));

    const Matrix both = outer_product(strengths, kernel);
    for (Index i = 0; i < count; ++i) {
      field_.values.col(indices[i]) = both.col(i);
      if (targets.derivative()) field_.slopes.col(indices[i]) = both.col(count + i);
    }
  }

  const FieldTree& tree_;
  const Targets& targets_;
  Field& field_;
};

FieldTree::FieldTree(const Sources& sources, Matrix strengths, double accuracy)
    : scale_(sources.scale), accuracy_(accuracy), constant_(strengths.col(0)) {
  const Matrix& kept = strengths_.emplace_back(std::move(strengths));
  const Vector sizes = column_sizes(kept);
  Index column = 1;
  for (const Point point : sources.charges) {
    all_.charges.push_back({point, kept.col(column).data(), reach_for(sizes[column])});
    ++column;
  }
  for (const LineSource& line : sources.lines) {
    lines_.push_back({Sources{.lines = {line}}, kept.middleCols(column, line.size()),
                      reach_for(kLinePole * sizes.segment(column, line.size()).sum())});
    all_.lines.push_back(&lines_.back());
    column += line.size();
  }
}

void FieldTree::add(const SingleLayer& layer, const Matrix& coefficients) {
  constant_ +=
      std::log(layer.scale() / scale_) / (2 * kPi) * product(coefficients, layer.charges());
  for (std::size_t e = 0; const Element& element : layer.elements()) {
    const auto own = coefficients.middleCols(layer.start(e++), element.basis().size());
    if (element.length() > 0) {
      all_.stretches.push_back(&stretches_.emplace_back(element, own, scale_));
      continue;
    }
    const Matrix& charge =
        strengths_.emplace_back(outer_product(own, element.basis().far_weights) / (2 * kPi));
    all_.charges.push_back({element.middle(), charge.data(), reach_for(column_sizes(charge)[0])});
  }
}

// The first term that is left out is below strength / reachⁿ. Fitted strengths can be large, and
// cancel only in their sum.
double FieldTree::reach_for(double strength) const {
  return std::max(std::pow(strength / accuracy_, 1.0 / kSeriesTerms), 1.2);
}

FieldTree::Field FieldTree::at(const Targets& targets) {
  Field field{.values = Matrix(constant_.size(), targets.size()),
              .slopes = Matrix(constant_.size(), std::ssize(targets.directions))};
  std::vector<TreeTarget> all(targets.size());
  for (Index i = 0; i < targets.size(); ++i) all[i] = {targets.points[i], i};
  if (all.empty()) return field;
  Series root{all.front().point, scale_, Matrix::Zero(constant_.size(), kSeriesSize)};
  root.coefficients.col(0) = constant_;
  Descent(*this, targets, field).visit(all, root, all_);
  // Those at every electrode's ends together would take gigabytes.
  for (Stretch& stretch : stretches_) stretch.forget_halves();
  return field;
}

}  // namespace dtn
