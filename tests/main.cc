#include <gtest/gtest.h>

#include "core/numerics/matrix.h"

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  dtn::start_blas();
  return RUN_ALL_TESTS();
}
