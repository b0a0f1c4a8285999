#include "core/laplace/spacing.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace dtn {
namespace {

// The spacing's steepest slope, which is also its relative change from one charge to the next.
constexpr double kGrading = 0.2;
// The width of the Gaussian that smooths a row of charges, in charges.
constexpr double kSmoothing = 2;

}  // namespace

Spacing::Spacing(double period, double widest) : period_(period) {
  demand(0, period, widest);
  settle();
}

void Spacing::demand(double begin, double end, double spacing) {
  for (const double shift : {-period_, 0.0, period_}) {
    if (end + shift < 0 || begin + shift > period_) continue;
    demands_.push_back({.begin = std::max(0.0, begin + shift),
                        .end = std::min(period_, end + shift),
                        .spacing = spacing});
  }
}

void Spacing::settle() {
  cuts_.clear();
  for (const Demand& demand : demands_) cuts_.insert(cuts_.end(), {demand.begin, demand.end});
  std::ranges::sort(cuts_);
  cuts_.erase(std::ranges::unique(cuts_).begin(), cuts_.end());
  at_cuts_.assign(cuts_.size(), period_);
  plateaus_.assign(cuts_.size(), period_);
  for (const Demand& demand : demands_) {
    auto i = std::ranges::lower_bound(cuts_, demand.begin) - cuts_.begin();
    for (; i < std::ssize(cuts_) && cuts_[i] <= demand.end; ++i) {
      at_cuts_[i] = std::min(at_cuts_[i], demand.spacing);
      if (cuts_[i] < demand.end) plateaus_[i] = std::min(plateaus_[i], demand.spacing);
    }
  }
  const auto limit_growth = [&](std::size_t from, std::size_t to) {
    at_cuts_[to] =
        std::min(at_cuts_[to], at_cuts_[from] + kGrading * std::abs(cuts_[to] - cuts_[from]));
  };
  for (int lap = 0; lap < 2; ++lap) {  // The second carries demands across the loop's start.
    for (std::size_t i = 1; i < cuts_.size(); ++i) limit_growth(i - 1, i);
    for (std::size_t i = cuts_.size() - 1; i > 0; --i) limit_growth(i, i - 1);
    at_cuts_.front() = at_cuts_.back() = std::min(at_cuts_.front(), at_cuts_.back());
  }
}

double Spacing::at(double s) const {
  s -= period_ * std::floor(s / period_);
  const auto i = std::upper_bound(cuts_.begin() + 1, cuts_.end() - 1, s) - cuts_.begin() - 1;
  return std::min({plateaus_[i], at_cuts_[i] + kGrading * (s - cuts_[i]),
                   at_cuts_[i + 1] + kGrading * (cuts_[i + 1] - s)});
}

std::vector<Spacing::Slot> Spacing::slots() const {
  const std::vector<double> marks = divide(0, period_, [this](double s) { return at(s); });
  const int count = static_cast<int>(marks.size() / 2);
  const auto middle = [&](int i) {
    const int index = (i % count + count) % count;
    const int lap = (i - index) / count;
    return marks[2 * index + 1] + period_ * lap;
  };
  // Convolves the positions with a Gaussian, and with its derivative for the widths.
  const int radius = static_cast<int>(7 * kSmoothing);
  std::vector<double> gaussian;
  for (int k = -radius; k <= radius; ++k)
    gaussian.push_back(std::exp(-0.5 * std::pow(k / kSmoothing, 2)));
  const double total = std::accumulate(gaussian.begin(), gaussian.end(), 0.0);
  std::vector<Slot> result;
  for (int i = 0; i < count; ++i) {
    Slot slot{.s = middle(i)};
    for (int k = -radius; k <= radius; ++k) {
      const double pull = (middle(i + k) - middle(i)) * gaussian[k + radius] / total;
      slot.s += pull;
      slot.width += pull * k / (kSmoothing * kSmoothing);
    }
    result.push_back(slot);
  }
  return result;
}

// Between two cuts the spacing rises, may stay level, and falls.
double Spacing::count() const {
  double total = 0;
  for (std::size_t i = 0; i + 1 < cuts_.size(); ++i) {
    const double left = at_cuts_[i];
    const double right = at_cuts_[i + 1];
    const double width = cuts_[i + 1] - cuts_[i];
    const double top = std::min(plateaus_[i], (left + right + kGrading * width) / 2);
    const double level = width - (2 * top - left - right) / kGrading;
    total += std::log(top * top / (left * right)) / kGrading + level / top;
  }
  return total;
}

double Spacing::tightest() const {
  return cuts_[std::ranges::min_element(at_cuts_) - at_cuts_.begin()];
}

std::vector<double> divide(double begin, double end, const std::function<double(double)>& width) {
  constexpr double kStepsPerCell = 6;
  std::vector<double> steps{begin};
  while (steps.back() < end) {
    const double s = steps.back();
    steps.push_back(s + width(std::min(end, s + width(s) / (2 * kStepsPerCell))) / kStepsPerCell);
  }
  const std::size_t last = steps.size() - 2;
  const double total =
      static_cast<double>(last) + (end - steps[last]) / (steps[last + 1] - steps[last]);
  const int halves = 2 * std::max(1, static_cast<int>(std::ceil(total / kStepsPerCell - 1e-6)));
  std::vector<double> marks;
  for (int k = 0; k <= halves; ++k) {
    const double position = total * k / halves;
    const std::size_t i = std::min(last, static_cast<std::size_t>(position));
    marks.push_back(std::lerp(steps[i], steps[i + 1], position - static_cast<double>(i)));
  }
  return marks;
}

}  // namespace dtn
