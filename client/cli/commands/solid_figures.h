// Pictures of solids.
#pragma once

#include "client/cli/files/picture.h"
#include "dtn/v1/sketch.pb.h"

namespace dtn::cli {

// The body as if of glass, with its inclusions and numbered electrodes, and any nodes and sources.
Figure body_figure(const v1::Sketch& sketch);
// The same, with one row of values at points.
Figure cloud_figure(const v1::Sketch& sketch, const client::Matrix& points,
                    const client::Matrix& values);
// Some of the layers in one row of voxels, among them the one with the largest value.
Figure slices_figure(const v1::Sketch& sketch, const client::Matrix& values, Eigen::Index side);

}  // namespace dtn::cli
