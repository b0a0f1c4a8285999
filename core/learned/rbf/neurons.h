// A network of radial basis functions, u(x) = Σ w_k ψ(|x - c_k|² / a_k²), under linear differential
// operators, with the analytic derivatives that training needs.
#pragma once

#include <cstdint>
#include <span>

#include "core/geometry/point.h"
#include "core/numerics/matrix.h"

namespace dtn {

// Stores hold these numbers.
enum class Basis : std::uint8_t {
  kGaussian = 0,             // exp(-s / 2)
  kMultiquadric = 1,         // (1 + s)^½
  kInverseMultiquadric = 2,  // (1 + s)^-½
};

// The quantity  value u + direction · ∇u + laplacian Δu  at a point.
struct Probe {
  Point point;
  double value = 0;
  Point direction = 0;
  double laplacian = 0;
};

// `shapes` holds the centre's x and y and the width of each neuron in turn.
// The result has a row for each probe and a column for each neuron.
Matrix responses(Basis basis, const Vector& shapes, std::span<const Probe> probes);

// The derivatives of responses × weights, with a column for each entry of `shapes`.
Matrix shape_jacobian(Basis basis, const Vector& shapes, const Vector& weights,
                      std::span<const Probe> probes);

}  // namespace dtn
