#include "server/query/reference.h"

#include "server/api_error.h"
#include "server/limits.h"
#include "server/wire/names.h"

namespace dtn::server {
namespace {

constexpr double kScreeningTolerance = 1e-2;

struct Findings {
  std::vector<BadElectrode> bad;
  std::size_t bytes() const { return bad.size() * sizeof(BadElectrode); }
};

std::vector<Index> dropped_electrodes(const v1::Reference& message, const Experiment& experiment) {
  const Index count = experiment.protocol().drives.rows();
  const int first = experiment.first_electrode();
  std::vector<Index> dropped;
  for (const int number : message.dropped_electrodes()) {
    if (number < first || number - first >= count) {
      throw ApiError(v1::REASON_BAD_REQUEST,
                     "electrode {} cannot be dropped; they are numbered from {} to {}", number,
                     first, first + count - 1);
    }
    if (std::ranges::count(dropped, number - first) == 0) dropped.push_back(number - first);
  }
  return dropped;
}

bool is_screened(const v1::Reference& message, const Experiment& experiment) {
  return !message.keep_bad_electrodes() &&
         experiment.protocol().size() <= most_imaged_readings(experiment.body().dimension());
}

}  // namespace

ComplexMatrix read_frames(const v1::Frames& message, const Experiment& experiment,
                          std::string_view what) {
  return read_frames(message, experiment.protocol(), what) * (1 / experiment.volts());
}

Reference::Reference(const Call& call, Experiment& experiment, const v1::Reference& message,
                     const ComplexMatrix& series)
    : call_(call), experiment_(experiment), message_(message), series_(series) {
  const bool is_mean = !message.has_frames() && series.size() > 0;
  frame_ = without_electrodes(
      experiment.protocol(),
      mean_frame(is_mean ? series_.without_lost(series)
                         : read_frames(message.frames(), experiment, "the reference frame")),
      dropped_electrodes(message, experiment));
  const auto key_of_frame = [&] {
    return experiment.key() +
           content_hash(
               Key<Reference>(frame_, message.magnitudes(), message.uncalibrated()).text());
  };
  key_ = key_of_frame();
  if (!is_screened(message, experiment)) return;
  bad_ = call.cached(Key<Findings>(key_),
                     [&] {
                       return std::make_shared<Findings>(
                           screening().in_frame(frame_, message.magnitudes()));
                     })
             ->bad;
  frame_ = without(bad_, frame_);
  std::ranges::copy(bad_in(series_.ordinary()), std::back_inserter(bad_));
  if (bad_.empty()) return;
  frame_ = without(bad_, frame_);
  key_ = key_of_frame();
}

const Screening& Reference::screening() {
  if (screening_) return *screening_;
  screening_ = call_.cached(Key<Screening>(experiment_.key()), [&] {
    Medium plain = experiment_.medium();
    plain.inclusions = nullptr;
    plain.conductivities = {};
    return std::make_shared<Screening>(experiment_.protocol(), experiment_.grounded(),
                                       *experiment_.model().solve(plain, kScreeningTolerance));
  });
  return *screening_;
}

std::vector<BadElectrode> Reference::bad_in(const ComplexMatrix& frames) {
  if (frames.size() == 0 || !is_screened(message_, experiment_)) return {};
  return screening().in_changes(frames, frame_, message_.magnitudes());
}

ComplexMatrix Reference::without(const std::vector<BadElectrode>& bad, ComplexMatrix frames) const {
  std::vector<Index> electrodes(bad.size());
  std::ranges::transform(bad, electrodes.begin(), &BadElectrode::electrode);
  return without_electrodes(experiment_.protocol(), std::move(frames), electrodes);
}

v1::BadElectrode Reference::write(const BadElectrode& bad) const {
  v1::BadElectrode message;
  message.set_electrode(static_cast<int>(bad.electrode) + experiment_.first_electrode());
  message.set_sign(static_cast<v1::BadElectrode::Sign>(static_cast<int>(bad.sign) + 1));
  message.set_error(bad.error);
  return message;
}

void Reference::name_bad_electrodes(v1::FitBackgroundResponse& response) const {
  for (const BadElectrode& bad : bad_) *response.add_bad_electrodes() = write(bad);
}

Background Reference::fit(std::optional<Complex> known, bool rough) {
  BackgroundTask task{.grounded = experiment_.grounded(),
                      .frame = frame_,
                      .magnitudes = message_.magnitudes(),
                      .medium = experiment_.medium(),
                      .rough = rough};
  if (!message_.uncalibrated()) {
    task.conductivity = known;
    task.impedances = experiment_.materials().impedances;
  }
  // The operator that a medium needs depends on its contact impedance, so each round fits afresh.
  std::optional<Background> background;
  const auto solve = [&](double aim) {
    task.tolerance = aim;
    task.search_tolerance = experiment_.tolerance() ? aim : std::max(aim, kWorstAcceptable);
    return background.emplace(fit_background(experiment_.model(), task)).solution;
  };
  experiment_.answer(
      {solve, [&](const ForwardSolution&) { return relative_error(background->readings()); }});
  return *background;
}

v1::FitBackgroundResponse Reference::write(const Background& background) const {
  v1::FitBackgroundResponse response;
  response.set_operator_name(experiment_.operator_name());
  *response.mutable_conductivity() = write_complex(background.conductivity);
  response.set_conductivity_error_estimate(background.conductivity_error());
  *response.mutable_contact_impedance() =
      write_complex(background.zeta.mean() * experiment_.units().length / background.conductivity);
  response.set_engine(experiment_.engine());
  response.set_misfit(background.misfit());
  response.set_measurements(static_cast<int>(background.measured.kept.size()));
  return response;
}

}  // namespace dtn::server
