// Where each kind of answer is in space, for VTK files.
#pragma once

#include "client/cli/files/vtk.h"
#include "client/cli/session.h"

namespace dtn::cli {

// The boundary, with its electrodes and inclusions.
Dataset body_dataset(const v1::Sketch& sketch);

// From the points that a query's grid gave.
Dataset::Grid grid_through(const client::Matrix& points, Eigen::Index side);
// That of the setup's images with `count` values.
Dataset::Grid image_grid(Session& session, Eigen::Index side, Eigen::Index count);

}  // namespace dtn::cli
