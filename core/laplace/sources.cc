#include "core/laplace/sources.h"

#include "core/laplace/kernels.h"

namespace dtn {
namespace {

using Complexes = Eigen::ArrayXcd;

std::span<const Point> as_span(const Complexes& values) {
  return {values.data(), static_cast<std::size_t>(values.size())};
}

// (w^δ - 1) / δ, which tends to ln w. Dividing by δ keeps an exponent near a whole number apart
// from that whole number, whose power has no singularity to offer.
Complexes power_difference(const Complexes& log_w, double delta) {
  if (delta == 0) return log_w;
  const Complexes argument = delta * log_w;
  Complexes result(log_w.size());
  kernels::complex_expm1(as_span(argument), result.data());
  return result * (1 / delta);
}

void fill(const LineSource& line, const Targets& targets, Eigen::Ref<Matrix> columns) {
  const Index count = targets.size();
  Complexes w(count);
  Complexes chain(targets.derivative() ? count : 0);  // The derivative of ln w along the direction.
  for (Index i = 0; i < count; ++i) {
    Point from_root = targets.points[i] - line.root;
    if (from_root == 0.0) from_root = 1e-40 * (line.root - line.tip);
    const Point from_tip = targets.points[i] - line.tip;
    w[i] = from_root / from_tip;
    if (targets.derivative()) {
      chain[i] = targets.directions[i] * (line.root - line.tip) / (from_root * from_tip);
    }
  }
  Complexes log_w(count);
  kernels::complex_log(as_span(w), log_w.data());

  Index column = 0;
  if (line.jump) columns.col(column++) = (targets.derivative() ? chain : log_w).imag();
  Complexes term(count);
  for (const LineSource::Family& family : line.families) {
    // Each term is wⁿ f; `slope` is the derivative of f with respect to ln w.
    const int whole = std::max(1, static_cast<int>(std::lround(family.exponent)));
    const double delta = family.exponent - whole;
    Complexes f = power_difference(log_w, delta);
    Complexes slope = 1 + delta * f;
    for (int m = 0; m < family.logs; ++m) {
      slope = slope * log_w + f;
      f *= log_w;
    }
    Complexes power = targets.derivative() ? chain : Complexes::Ones(count);
    for (int n = 1; n < whole + family.count; ++n) {
      power *= w;
      if (n < whole) continue;
      if (targets.derivative()) {
        term = power * (static_cast<double>(n) * f + slope);
      } else {
        term = power * f;
      }
      columns.col(column++) = term.real();
      columns.col(column++) = term.imag();
    }
  }
}

}  // namespace

TargetList TargetList::chosen(const Targets& all, std::span<const Index> indices) {
  TargetList list;
  for (const Index i : indices) {
    list.points.push_back(all.points[i]);
    if (all.derivative()) list.directions.push_back(all.directions[i]);
    if (!all.levels.empty()) list.levels.push_back(all.levels[i]);
  }
  return list;
}

Index LineSource::size() const {
  Index total = jump ? 1 : 0;
  for (const Family& family : families) total += Index{2} * family.count;
  return total;
}

Index Sources::size() const {
  Index total = 1 + std::ssize(charges);
  for (const LineSource& line : lines) total += line.size();
  return total;
}

Matrix Sources::rows(const Targets& targets) const {
  if (!targets.levels.empty()) {
    return Vector::Map(targets.levels.data(), targets.size()).asDiagonal() *
               rows({targets.points}) +
           rows({targets.points, targets.directions});
  }
  Matrix result(targets.size(), size());
  result.col(0).setConstant(targets.derivative() ? 0 : 1);
  Index column = 1;
  for (const Point charge : charges) {
    double* out = result.col(column++).data();
    if (targets.derivative()) {
      kernels::potential_slope(targets.points, targets.directions.data(), charge, out);
    } else {
      kernels::potential(targets.points, charge, scale, out);
    }
  }
  for (const LineSource& line : lines) {
    fill(line, targets, result.middleCols(column, line.size()));
    column += line.size();
  }
  return result;
}

std::vector<Index> Sources::continuous_columns() const {
  std::vector<Index> columns;
  Index next = 0;
  while (next <= std::ssize(charges)) columns.push_back(next++);
  for (const LineSource& line : lines) {
    for (Index k = line.jump ? 1 : 0; k < line.size(); ++k) columns.push_back(next + k);
    next += line.size();
  }
  return columns;
}

}  // namespace dtn
