#include "client/cli/measured.h"

#include "client/cli/failure.h"
#include "client/cli/files/frames.h"
#include "client/cli/files/measurements.h"
#include "dtn/matrix.h"

namespace dtn::cli {
namespace {

using client::from_message;

constexpr Index kCurrent = 4;

// Fits files to one experiment.
class FrameReader {
 public:
  FrameReader(Session& session, const v1::Experiment& experiment)
      : session_(session), experiment_(experiment) {}

  Recording read(const std::string& file, bool averaged) {
    require_same_electrodes(file);
    return read_frames(file, shape(), session_.setup().units(), averaged);
  }

  // The protocol's current over the file's, for each value. NaN where none flowed.
  Matrix gains(const Recording& frames, const std::string& file) {
    if (frames.of_resistances && labels().leftCols(2).hasNaN())
      throw Failure("{} holds resistances, but the protocol does not drive pairs of electrodes",
                    file);
    Eigen::RowVectorXd wanted = labels().col(kCurrent);
    if (wanted.size() != frames.real.cols()) {
      if ((wanted.array() != wanted[0]).any())
        throw Failure("{} has {} values in a frame, and the protocol {} currents", file,
                      frames.real.cols(), wanted.size());
      wanted.setConstant(frames.real.cols(), double{wanted[0]});
    }
    return (frames.currents.array() == 0)
        .select(std::numeric_limits<double>::quiet_NaN(),
                wanted.replicate(frames.real.rows(), 1).cwiseQuotient(frames.currents));
  }

 private:
  // A row (source, sink, plus, minus, current) for each measurement.
  const Matrix& labels() {
    if (labels_.size() > 0) return labels_;
    const v1::Protocol& protocol = experiment_.protocol();
    if (protocol.has_quadruples()) {
      const Matrix rows = from_message(protocol.quadruples());
      labels_.setOnes(rows.rows(), kCurrent + 1).leftCols(rows.cols()) = rows;
      if (protocol.has_current()) labels_.col(kCurrent) *= protocol.current();
      return labels_;
    }
    // Only the server knows what a scan measures.
    v1::ForwardRequest request;
    *request.mutable_experiment() = experiment_;
    request.set_labels(true);
    return labels_ = from_message(session_.client().call(request).labels()).rightCols(kCurrent + 1);
  }

  FrameShape shape() {
    const Index electrodes = session_.setup().electrodes_size();
    const v1::Protocol& protocol = experiment_.protocol();
    if (protocol.has_quadruples()) return {1, protocol.quadruples().rows(), electrodes};
    if (protocol.trigonometric()) return {electrodes - 1, electrodes, electrodes};
    if (protocol.has_scan()) return {electrodes, labels().rows() / electrodes, electrodes};
    const auto& matrices = protocol.matrices();
    return {matrices.currents().rows(),
            matrices.has_measurements() ? matrices.measurements().rows() : electrodes, electrodes};
  }

  // A file that labels its values must not be read in another order.
  void require_same_electrodes(const std::string& file) {
    const std::optional<v1::Protocol> own = protocol_in(file, session_.setup());
    if (!own || !own->has_quadruples()) return;
    const double shift =
        (own->zero_based() ? 1 : 0) - (experiment_.protocol().zero_based() ? 1 : 0);
    const Matrix given = from_message(own->quadruples()).array() + shift;
    const bool padded = given.rows() > labels().rows();
    for (Index i = 0, next = 0; i < given.rows() && next < labels().rows(); ++i) {
      const auto row = given.row(i).array();
      if (padded && (row.tail(2) == row[0] || row.tail(2) == row[1]).any()) continue;
      if (row.matrix() == labels().row(next++).head(4)) continue;
      throw Failure(
          "value {} of {} is labelled with other electrodes than the protocol's; leave the "
          "protocol "
          "out to use the file's own",
          i + 1, file);
    }
  }

  Session& session_;
  const v1::Experiment& experiment_;
  Matrix labels_;
};

bool any_is_near_one(const Matrix& gains) { return ((gains.array().abs() - 1).abs() < 0.1).any(); }
bool all_are_one(const Matrix& gains) { return !((gains.array() - 1).abs() > 1e-9).any(); }

// Brings a file that says its own currents to the protocol's. A `bare` one does not say them.
v1::Frames at_protocol_currents(FrameReader& reader, Recording frames, const std::string& file,
                                const std::string& bare, const v1::Protocol& flags) {
  if (frames.currents.size() > 0) {
    const Matrix gains = reader.gains(frames, file);
    if (flags.has_current() && !frames.of_resistances && !any_is_near_one(gains)) {
      throw Failure("--amplitude is {}, but the file gives the current {} in {}", flags.current(),
                    frames.currents(0), file);
    }
    if (!flags.has_current() && !bare.empty() && !all_are_one(gains)) {
      throw Failure(
          "{} gives its currents, and {} does not; add a column of currents to it, or give "
          "--amplitude",
          file, bare);
    }
    frames.real.array() *= gains.array();
    if (frames.imag.size() > 0) frames.imag.array() *= gains.array();
  }
  v1::Frames message;
  *message.mutable_values() = client::to_message(frames.real);
  if (frames.imag.size() > 0) *message.mutable_values_imag() = client::to_message(frames.imag);
  return message;
}

}  // namespace

Measured read_measured(Session& session, const Arguments& arguments,
                       const v1::Experiment& experiment) {
  FrameReader reader(session, experiment);
  const Recording reference = reader.read(arguments.reference, true);
  const Recording data = arguments.data.empty() ? Recording() : reader.read(arguments.data, false);
  std::string bare;
  if (data.currents.size() == 0) bare = arguments.data;
  if (reference.currents.size() == 0) bare = arguments.reference;

  Measured measured;
  const v1::Protocol& flags = arguments.protocol_settings;
  *measured.reference.mutable_frames() =
      at_protocol_currents(reader, reference, arguments.reference, bare, flags);
  measured.reference.mutable_dropped_electrodes()->Assign(arguments.drop.begin(),
                                                          arguments.drop.end());
  measured.reference.set_magnitudes(arguments.magnitudes);
  if (!arguments.data.empty())
    measured.data = at_protocol_currents(reader, data, arguments.data, bare, flags);
  return measured;
}

}  // namespace dtn::cli
