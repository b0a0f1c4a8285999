// What each kind of picture shows.
#pragma once

#include <string>

#include "client/cli/files/output.h"
#include "client/cli/session.h"

namespace dtn::cli {

// Of what the command is about, with the nodes and sources of the operator if one is named.
v1::Sketch sketch_of_domain(Session& session, const std::string& operator_name = "");
v1::Sketch sketch_of_setup(Session& session, const std::string& operator_name = "");

// Lets the output draw the sketch, or write it for VTK.
void show_sketch(const std::function<v1::Sketch()>& sketch, Output& output);

Figure sketch_figure(const v1::Sketch& sketch);
// `values` is one row, for a grid of that side or for the points.
Figure image_figure(const v1::Sketch& sketch, const client::Matrix& values, Eigen::Index side,
                    const std::string& title);
Figure dot_figure(const v1::Sketch& sketch, const client::Matrix& points,
                  const client::Matrix& values, const std::string& title);
// The first case against arc length, with a line for each loop.
Figure flux_figure(const client::Matrix& arc_lengths, const client::Matrix& flux);
// A value for each frame, against time if the frames' rate is known.
Figure waveform_figure(const std::vector<double>& values, std::optional<double> rate,
                       const std::string& title);
Figure loss_figure(const v1::TrainingReport& report);

}  // namespace dtn::cli
