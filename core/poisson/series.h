// Smooth functions on [-1, 1], real or complex, as short sums of Legendre polynomials.
#pragma once

#include <algorithm>
#include <utility>

#include "core/geometry/point.h"
#include "core/numerics/matrix.h"

namespace dtn {

inline constexpr int kSeriesTerms = 24;

template <typename T>
using AtNodes = Eigen::Array<T, kSeriesTerms, 1>;

// Gauss's rule, and the maps between a series' terms and its values at the nodes.
struct SeriesRule {
  using Square = Eigen::Matrix<double, kSeriesTerms, kSeriesTerms>;

  AtNodes<double> nodes;
  AtNodes<double> weights;
  Square to_values;
  Square to_terms;
};

const SeriesRule& series_rule();

template <typename T>
class LegendreSeries {
 public:
  LegendreSeries() = default;
  explicit LegendreSeries(const AtNodes<T>& values)
      : terms_(series_rule().to_terms.lazyProduct(values.matrix())), count_(kSeriesTerms) {}

  // From `first` at -1 to `last` at 1.
  static LegendreSeries line(T first, T last) { return LegendreSeries().ending_at(first, last); }

  bool straight() const { return count_ <= 2; }
  T mean() const { return terms_[0]; }
  // Bounds the sum of the terms from this degree on.
  double size_from(int degree) const { return terms_.tail(kSeriesTerms - degree).abs().sum(); }
  AtNodes<T> values() const { return series_rule().to_values.lazyProduct(terms_.matrix()); }

  // By Clenshaw's recurrence, which also serves complex arguments.
  template <typename Argument>
  auto operator()(Argument t) const {
    decltype(T() * t) sum = 0;
    decltype(sum) later = 0;
    for (int k = count_; k-- > 0;)
      later = std::exchange(sum, terms_[k] + (1 + kRatios[k]) * t * sum - kRatios[k + 1] * later);
    return sum;
  }

  // P'_{k+1} - P'_{k-1} = (2k + 1) P_k gives both of these.
  LegendreSeries derivative() const {
    LegendreSeries result;
    result.count_ = std::max(count_ - 1, 0);
    std::array<T, 2> sums{};
    for (int k = result.count_; k-- > 0;)
      result.terms_[k] = (2.0 * k + 1) * (sums[k % 2] += terms_[k + 1]);
    return result;
  }

  LegendreSeries integral(T start) const {
    LegendreSeries result;
    result.count_ = std::min(count_ + 1, kSeriesTerms);
    result.terms_[0] = start + terms_[0];
    for (int k = 0; k + 1 < result.count_; ++k) {
      result.terms_[k + 1] += terms_[k] / (2.0 * k + 1);
      if (k > 0) result.terms_[k - 1] -= terms_[k] / (2.0 * k + 1);
    }
    return result;
  }

  // Plus the line that gives it these values at -1 and 1.
  LegendreSeries ending_at(T first, T last) const {
    const T before = first - (*this)(-1.0);
    const T after = last - (*this)(1.0);
    LegendreSeries result = *this;
    result.count_ = std::max(count_, 2);
    result.terms_[0] += (after + before) / 2.0;
    result.terms_[1] += (after - before) / 2.0;
    return result;
  }

  // Without the last terms, as far as they are below `noise`.
  LegendreSeries chopped(double noise) const {
    LegendreSeries result = *this;
    while (result.count_ > 0 && std::abs(terms_[result.count_ - 1]) <= noise)
      result.terms_[--result.count_] = 0;
    return result;
  }

 private:
  static constexpr auto kRatios = [] {
    std::array<double, kSeriesTerms + 1> ratios{};
    for (int k = 0; k <= kSeriesTerms; ++k) ratios[k] = k / (k + 1.0);
    return ratios;
  }();

  AtNodes<T> terms_ = AtNodes<T>::Zero();
  int count_ = 0;
};

}  // namespace dtn
