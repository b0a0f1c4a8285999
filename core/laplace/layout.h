// Where an operator's sources go: a spacing of charges along each loop, and an order for each
// singularity. Training starts from a guess and refines it where the fit is poor.
// See docs/theory.md#placing-the-sources.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/data/detail.h"
#include "core/geometry/box_tree.h"
#include "core/geometry/domain.h"
#include "core/laplace/singularity.h"
#include "core/laplace/sources.h"
#include "core/laplace/spacing.h"

namespace dtn {

inline constexpr double kFewestCharges = 24;  // On a loop.

// A stretch of boundary on which the error is `excess` times too large.
struct MarkedPatch {
  Place middle;
  double begin = 0;
  double end = 0;
  double excess = 1;
};

// Refers to the domain, which must outlive it.
class Layout {
 public:
  // Aims at `digits` digits, with at least `loop_charges[i]` charges along loop i. Gives up on
  // narrow gaps once they take more than `budget` charges.
  Layout(const Domain& domain, std::vector<Singularity> singularities, double digits,
         std::span<const double> loop_charges, double budget);

  void add(std::span<const Detail> details);
  // False if nothing could be refined any further.
  bool refine(std::span<const MarkedPatch> marked);

  Sources sources() const;
  // About sources().size(), but cheap even when that would be huge.
  double size() const;
  Place most_crowded() const;

  const Domain& domain() const { return *domain_; }
  const Spacing& spacing(int loop) const { return spacings_[loop]; }
  std::span<const Singularity> singularities() const { return singularities_; }

 private:
  void demand_near(const Singularity& singularity);
  void demand_across_holes();
  void demand_across_from(const Singularity& corner);
  void demand_in_front(const Place& place, double depth);
  void make_room(double budget);
  void settle();
  bool has_room(const Place& site, double offset) const;
  bool in_notch(const Place& site) const;
  std::optional<std::size_t> singularity_behind(const Place& place) const;

  const Domain* domain_;
  std::vector<Singularity> singularities_;
  BoxTree territories_;  // Around each singularity, as far as it matters.
  std::vector<Spacing> spacings_;
  double standoff_;  // A charge's distance from the boundary, in spacings.
};

}  // namespace dtn
