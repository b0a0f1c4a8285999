// The distance between neighbouring charges along one loop, as a function of arc length. It is the
// largest function that meets every demand and changes gradually.
#pragma once

#include <functional>
#include <vector>

namespace dtn {

class Spacing {
 public:
  struct Slot {
    double s = 0;
    double width = 0;
  };

  Spacing(double period, double widest);

  // Asks for at most `spacing` on [begin, end], which may wrap around. Takes effect at `settle`.
  void demand(double begin, double end, double spacing);
  void settle();

  double at(double s) const;
  // Charges spaced as asked, but smoothly: any kink in their row would limit its accuracy.
  std::vector<Slot> slots() const;
  // ∫ ds / spacing over the loop.
  double count() const;
  // The arc length at which the spacing is least.
  double tightest() const;

 private:
  struct Demand {
    double begin = 0;
    double end = 0;
    double spacing = 0;
  };

  double period_;
  std::vector<Demand> demands_;
  std::vector<double> cuts_;
  std::vector<double> at_cuts_;
  std::vector<double> plateaus_;  // The bound between each cut and the next.
};

// Divides [begin, end] into cells about `width(s)` wide. Returns their edges and their middles in
// turn, 2n + 1 numbers in all.
std::vector<double> divide(double begin, double end, const std::function<double(double)>& width);

}  // namespace dtn
