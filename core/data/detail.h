// A stretch of boundary on which data vary so fast that an operator needs closer sources there.
#pragma once

namespace dtn {

inline constexpr int kMaxDetails = 256;

struct Detail {
  int loop = 0;
  double begin = 0;
  double end = 0;
  double spacing = 0;  // Of samples that would resolve the data.
};

}  // namespace dtn
