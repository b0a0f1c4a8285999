#include "core/numerics/refinement.h"

#include "tests/core/support.h"

namespace dtn {
namespace {

// How many of the answers with these errors the loop makes.
int answers_made(const Tolerance& tolerance, const std::vector<double>& errors) {
  int made = 0;
  refine_to(tolerance, {[&] { return errors[made++]; },
                        [&](double /*error*/) { return made < std::ssize(errors); },
                        [] { return "Try this"; }});
  return made;
}

TEST(Refinement, StopsAtTheAim) {
  EXPECT_EQ(answers_made(Tolerance::of({}, 1e-8), {1e-3, 1e-9, 1e-12}), 2);
}

TEST(Refinement, HoldsTheDefaultOnlyToItsLimit) {
  EXPECT_EQ(answers_made(Tolerance::of({}, 1e-8), {1e-3, 1e-6}), 2);
  EXPECT_THAT([] { answers_made(Tolerance::of({}, 1e-8), {1e-3}); }, fails_with("Try this"));
}

TEST(Refinement, HoldsAGivenToleranceExactly) {
  EXPECT_THAT([] { answers_made(Tolerance::of(1e-8, 1), {1e-3, 1e-6}); },
              fails_with("the tolerance 1e-08"));
}

TEST(Refinement, NeverAcceptsAnUnknownError) {
  EXPECT_THAT([] { answers_made(Tolerance::of({}, 1e-8), {kNaN}); }, fails_with("short of"));
}

}  // namespace
}  // namespace dtn
