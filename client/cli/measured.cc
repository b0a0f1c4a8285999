#include "client/cli/measured.h"

#include "client/cli/failure.h"
#include "client/cli/files/device_recording.h"
#include "client/cli/files/frames.h"
#include "client/cli/files/measurements.h"
#include "dtn/matrix.h"
#include "formats/units.h"

namespace dtn::cli {
namespace {

using client::from_message;

constexpr Index kCurrent = 4;
// Devices' own measurements of one current differ by less than this.
constexpr double kSameCurrent = 0.03;

// A table's frames, or a device's. Of those, `frames` has the first, which stands for all in its
// currents.
struct FrameFile {
  std::string path;
  Recording frames;
  std::optional<DeviceRecording> device;
};

// Fits files to one experiment.
class FrameReader {
 public:
  FrameReader(Session& session, v1::Experiment experiment)
      : session_(session), experiment_(std::move(experiment)) {}

  FrameFile read(const std::string& file, bool averaged) {
    if (file.empty()) return {};
    if (is_device_file(file)) return read_device(file);
    require_same_electrodes(file);
    return {file, read_frames(file, shape(), session_.setup().units(), averaged)};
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
  FrameFile read_device(const std::string& file) {
    FrameFile opened{.path = file, .device = DeviceRecording(file)};
    const v1::Recording& recording = opened.device->description();
    if (recording.electrodes() != session_.setup().electrodes_size()) {
      throw Failure("{} was measured with {} electrodes, and the setup has {}", file,
                    recording.electrodes(), session_.setup().electrodes_size());
    }
    v1::Protocol::Scan scan = experiment_.protocol().scan();
    scan.clear_eidors();
    if (scan.measure_skip() == 0) scan.clear_measure_skip();
    if (!experiment_.protocol().has_scan() || scan.ByteSizeLong() > 0)
      throw Failure("{} holds the adjacent protocol; leave the protocol out to use the file's own",
                    file);
    opened.frames.real = from_message(opened.device->frames(0, 1).values());
    if (recording.protocol().has_current()) {
      opened.frames.currents.setConstant(
          1, opened.frames.real.cols(),
          recording.protocol().current() / formats::size_of(session_.setup().units().current()));
    }
    return opened;
  }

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
    request.set_labels_only(true);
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
  v1::Experiment experiment_;
  Matrix labels_;
};

bool any_is_near_one(const Matrix& gains) { return ((gains.array().abs() - 1).abs() < 0.1).any(); }
bool all_are_one(const Matrix& gains) { return !((gains.array() - 1).abs() > 1e-9).any(); }

// What brings a file that says its own currents to the protocol's. A `bare` one does not say them.
Matrix checked_gains(FrameReader& reader, const FrameFile& file, const std::string& bare,
                     const v1::Protocol& flags) {
  const Recording& frames = file.frames;
  if (frames.currents.size() == 0) return Matrix::Ones(frames.real.rows(), frames.real.cols());
  Matrix gains = reader.gains(frames, file.path);
  if (flags.has_current() && !frames.of_resistances && !any_is_near_one(gains)) {
    throw Failure("--amplitude is {}, but the file gives the current {} in {}", flags.current(),
                  frames.currents(0), file.path);
  }
  if (!flags.has_current() && !bare.empty() && !all_are_one(gains)) {
    throw Failure(
        "{} gives its currents, and {} does not; add a column of currents to it, or give "
        "--amplitude",
        file.path, bare);
  }
  return gains;
}

Series series_of(FrameFile file, const Matrix& gains, const v1::Units& units) {
  if (file.device) {
    const v1::Recording& recording = file.device->description();
    const auto read = [device = *file.device, gain = gains(0) / formats::size_of(units.voltage())](
                          Index first, Index count) -> Rows {
      const v1::Frames frames = device.frames(first, count);
      return {gain * from_message(frames.values()), gain * from_message(frames.values_imag())};
    };
    return {recording.frame_count(),
            recording.has_frame_rate() ? std::optional(recording.frame_rate()) : std::nullopt,
            read};
  }
  const auto all = std::make_shared<Rows>(std::move(file.frames.real), std::move(file.frames.imag));
  all->real.array() *= gains.array();
  if (all->imag.size() > 0) all->imag.array() *= gains.array();
  return {.count = all->real.rows(), .read = [all](Index first, Index count) -> Rows {
            if (all->imag.size() == 0) return {all->real.middleRows(first, count)};
            return {all->real.middleRows(first, count), all->imag.middleRows(first, count)};
          }};
}

}  // namespace

Measured read_measured(Session& session, const Arguments& arguments, v1::Experiment experiment) {
  // Its labels should not wait for an operator that the image has no use for.
  if (arguments.imaging.algorithm() == v1::ReconstructRequest::ALGORITHM_ABSOLUTE)
    experiment.set_engine(v1::ENGINE_CELLS);
  FrameReader reader(session, std::move(experiment));
  std::array files{reader.read(arguments.reference, true), reader.read(arguments.data, false)};
  Measured measured{.reference = arguments.imaging.reference()};
  measured.reference.mutable_dropped_electrodes()->Assign(arguments.drop.begin(),
                                                          arguments.drop.end());
  std::string bare;
  for (const FrameFile& file : files) {
    if (bare.empty() && file.frames.currents.size() == 0) bare = file.path;
    if (!file.device) continue;
    if (file.device->description().magnitudes()) measured.reference.set_magnitudes(true);
    if (file.device->description().uncalibrated()) measured.reference.set_uncalibrated(true);
  }
  Matrix& currents = files[1].frames.currents;
  if (const Matrix& known = files[0].frames.currents; files[0].device && files[1].device &&
                                                      known.size() == currents.size() &&
                                                      known.isApprox(currents, kSameCurrent))
    currents = known;
  const auto series = [&](FrameFile& file) {
    const Matrix gains = checked_gains(reader, file, bare, arguments.protocol_settings);
    return series_of(std::move(file), gains, session.setup().units());
  };
  const Series reference = series(files[0]);
  measured.data = series(files[1]);
  if (arguments.rate) measured.data.rate = arguments.rate;
  if (reference.count > 0)
    *measured.reference.mutable_frames() = reference.mean(0, reference.count);
  if (const auto& range = arguments.reference_frames) {
    const auto [first, last] = std::pair(range->first, range->last.value_or(measured.data.count));
    if (first < 1 || last < first || last > measured.data.count) {
      throw Failure("the reference is frames {} to {}, but {} has frames 1 to {}", first, last,
                    arguments.data, measured.data.count);
    }
    if (measured.data.count > 1)
      *measured.reference.mutable_frames() = measured.data.mean(first - 1, last);
  }
  return measured;
}

}  // namespace dtn::cli
