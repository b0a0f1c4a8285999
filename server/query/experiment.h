// One EIT query's setup, medium and protocol, checked, and the forward solution that goes with
// them.
#pragma once

#include <memory>
#include <optional>

#include "dtn/v1/eit.pb.h"
#include "server/query/selection.h"
#include "server/wire/protocol.h"

namespace dtn::server {

struct LoadedSetup {
  std::string id;
  v1::Setup message;
  std::shared_ptr<const Recipe> recipe;  // With default options.
  std::vector<Footprint> electrodes;
  std::shared_ptr<const Inclusions> inclusions;

  std::size_t bytes() const { return 2 * message.ByteSizeLong() + inclusions->bytes(); }
};

std::shared_ptr<const LoadedSetup> load_setup(const Call& call, const std::string& name);

// Refers to the call and the message.
class Experiment {
 public:
  // Throws for bad input, but not yet if the operator is untrained.
  Experiment(const Call& call, const v1::Experiment& message, bool start_training);

  const Recipe& recipe() const { return selection_.recipe(); }
  const Domain& domain() const { return selection_.domain(); }
  std::string operator_name() const { return selection_.operator_name(); }
  const Materials& materials() const { return materials_; }
  const UnitSizes& units() const { return units_; }
  // As the user gave it, and as it is read from a solution.
  const Protocol& protocol() const { return protocols_->given; }
  const Protocol& grounded() const { return protocols_->grounded; }
  // From a reading at unit conductivity and thickness to the user's voltage, at 1 S/m.
  double volts() const;
  // Equal for equal setups, media and tolerances on the same operator.
  std::string key() const;

  // The medium with this background, and inclusions in proportion to it.
  Medium medium(const ComplexVector& zeta) const;
  // The solution for the medium as given, by a finer operator if need be. Throws if it is not
  // accurate enough.
  std::shared_ptr<const Response> solve();
  // The same with these in place of the contact impedances times the conductivity.
  std::shared_ptr<const Response> solve(const ComplexVector& zeta);
  // The error that a solution aims at, relative to its largest voltage.
  double aim() const;
  std::shared_ptr<const Body> body() const { return selection_.body()->body; }
  // With an explicit tolerance, throws unless these readings meet it.
  void require_accuracy(const Response& response, const Phasors& readings) const;

 private:
  struct Protocols {
    Protocol given;
    Protocol grounded;
    std::size_t bytes() const { return given.bytes() + grounded.bytes(); }
  };

  std::optional<v1::TrainingOptions> finer_options(const Response& response, double aim,
                                                   double leak_before) const;
  std::string advice(const Response& response) const;

  const Call& call_;
  const v1::Experiment& message_;
  std::shared_ptr<const LoadedSetup> setup_;
  UnitSizes units_;
  v1::Medium medium_;
  Materials materials_;
  Selection selection_;
  std::shared_ptr<const Inclusions> inclusions_;
  std::shared_ptr<const Protocols> protocols_;
};

}  // namespace dtn::server
