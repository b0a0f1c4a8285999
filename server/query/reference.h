// A request's reference frame, its bad electrodes, and the background that is fitted to it.
#pragma once

#include "core/eit/background.h"
#include "core/imaging/screening.h"
#include "core/imaging/series.h"
#include "server/query/experiment.h"

namespace dtn::server {

// Frames here are those of a body of unit thickness.
ComplexMatrix read_frames(const v1::Frames& message, const Experiment& experiment,
                          std::string_view what);

// Refers to the call, the experiment and the message.
class Reference {
 public:
  // It is the mean of the `series` if the message has no frames. The series may be empty.
  Reference(const Call& call, Experiment& experiment, const v1::Reference& message,
            const ComplexMatrix& series = {});

  // Equal for equal experiments, references and bad electrodes.
  const std::string& key() const { return key_; }
  const ComplexVector& frame() const { return frame_; }
  const SeriesSample& series() const { return series_; }
  // Those that are bad in this frame, beyond the ones that are left out of all.
  std::vector<BadElectrode> bad_in(const ComplexMatrix& frames);
  ComplexMatrix without(const std::vector<BadElectrode>& bad, ComplexMatrix frames) const;
  v1::BadElectrode write(const BadElectrode& bad) const;
  void name_bad_electrodes(v1::FitBackgroundResponse& response) const;

  // Fits the contact impedance unless the experiment has any, and the conductivity unless it is
  // `known`. Throws if the frame does not suit the protocol, or the solution is not accurate
  // enough.
  Background fit(std::optional<Complex> known, bool rough = false);
  v1::FitBackgroundResponse write(const Background& background) const;

 private:
  const Screening& screening();

  const Call& call_;
  Experiment& experiment_;
  const v1::Reference& message_;
  SeriesSample series_;
  ComplexVector frame_;
  std::vector<BadElectrode> bad_;
  std::string key_;
  std::shared_ptr<const Screening> screening_;
};

}  // namespace dtn::server
