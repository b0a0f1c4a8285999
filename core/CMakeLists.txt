add_library(dtn_core STATIC
  data/breaks.cc
  data/expression.cc
  data/interpolation.cc
  data/stencil_curve.cc
  eit/background.cc
  eit/basis.cc
  eit/body.cc
  eit/cell_energies.cc
  eit/cells.cc
  eit/contacts.cc
  eit/electrodes.cc
  eit/inclusions.cc
  eit/interfaces.cc
  eit/layer.cc
  eit/protocol.cc
  eit/response.cc
  eit/sensitivity.cc
  eit/training.cc
  eit/trig_matrix.cc
  geometry/canonical.cc
  geometry/contact.cc
  geometry/crossings.cc
  geometry/domain.cc
  geometry/edge.cc
  geometry/locate.cc
  geometry/loop.cc
  geometry/nodes.cc
  geometry/quadrature.cc
  geometry/trace.cc
  laplace/boundary_rule.cc
  laplace/collocation.cc
  laplace/influence.cc
  laplace/kernels.cc
  laplace/layout.cc
  laplace/loop_flux.cc
  laplace/node_map.cc
  laplace/operator.cc
  laplace/probes.cc
  laplace/refinement.cc
  laplace/scan.cc
  laplace/singularity.cc
  laplace/sources.cc
  laplace/spacing.cc
  laplace/spectrum.cc
  laplace/training.cc
  linalg/complex.cc
  linalg/decompose.cc
  linalg/least_squares.cc
  linalg/matrix.cc
  network/adam.cc
  network/direct.cc
  network/examples.cc
  network/layers.cc
  network/smoothing.cc
  network/task.cc
  network/training.cc
  poisson/formula_source.cc
  poisson/lifting.cc
  poisson/polynomial.cc
  poisson/potential.cc
  poisson/region.cc
  poisson/sampled_source.cc
  poisson/solve.cc
  poisson/stencil.cc
  rbf/audit.cc
  rbf/network.cc
  rbf/neurons.cc
  rbf/problem.cc
  rbf/training.cc
  rbf/trust_region.cc)
target_include_directories(dtn_core PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(dtn_core
  PUBLIC Eigen3::Eigen fmt::fmt
  PRIVATE PkgConfig::OPENBLAS PkgConfig::LAPACKE PkgConfig::MUPARSER)
# These let loops vectorise, and drop checks for infinite complex numbers. Unlike -ffast-math,
# they keep NaN and the order of operations.
target_compile_options(dtn_core PRIVATE -fno-math-errno -fopenmp-simd -fcx-limited-range)
