// One EIT query's setup, medium and protocol, checked, and the forward model that goes with them.
#pragma once

#include <memory>
#include <optional>
#include <variant>

#include "core/eit/accuracy.h"
#include "core/eit/boundary/boundary_model.h"
#include "core/eit/cells/cell_solution.h"
#include "dtn/v1/eit.pb.h"
#include "server/query/selection.h"
#include "server/wire/protocol.h"

namespace dtn::server {

struct LoadedSetup {
  std::string id;
  v1::Setup message;
  std::shared_ptr<const OperatorSpec>
      spec;  // With default options, and the first engine that the body has.
  PlacedElectrodes electrodes;
  std::shared_ptr<const Inclusions> inclusions;

  std::size_t bytes() const {
    return 2 * message.ByteSizeLong() + spec->bytes() + inclusions->bytes();
  }
};

std::shared_ptr<const LoadedSetup> load_setup(const Call& call, const std::string& name);

// Refers to the call and the messages.
class Experiment {
 public:
  // Throws for bad input, but not yet if the operator is untrained. `further` replaces parts of the
  // message's medium.
  Experiment(const Call& call, const v1::Experiment& message, bool start_training,
             const v1::Medium& further = v1::Medium::default_instance());

  const OperatorSpec& spec() const { return selection_.spec(); }
  const Body& body() const { return selection_.body(); }
  std::string operator_name() const { return selection_.operator_name(); }
  v1::Engine engine() const { return engine_; }
  const Materials& materials() const { return materials_; }
  bool is_homogeneous() const {
    return materials_.inclusions.empty() && !medium_.has_conductivity_map();
  }
  const UnitSizes& units() const { return units_; }
  // As the user gave it, and as it is read from a solution.
  const Protocol& protocol() const { return protocols_->given; }
  const Protocol& grounded() const { return protocols_->grounded; }
  int first_electrode() const { return first_number(message_.protocol()); }
  // From a reading at unit conductivity and thickness to the user's voltage, at 1 S/m.
  double volts() const;
  Complex conductivity() const { return materials_.conductivity.value_or(1); }
  std::optional<double> tolerance() const {
    return message_.has_tolerance() ? std::optional(message_.tolerance()) : std::nullopt;
  }
  // Equal for equal experiments, for as long as their first operator stays loaded.
  const std::string& key();

  // In proportion to the background.
  Medium medium() const { return materials_.relative(inclusions_); }
  // On the operator that is selected now. Throws if that has not been trained.
  ForwardModel& model();
  // The operators that its solutions keep alive.
  std::vector<SharedPart> operators();
  // Selects the operator that an earlier query for the same key ended on.
  void resume(const v1::TrainingOptions& options);

  // Runs the refinement loop, and so throws unless the answer is accurate enough. Inclusions that
  // are too close or too intricate for the boundary engine go on to the cell engine.
  void answer(const EitQuery& query);

 private:
  struct Protocols {
    Protocol given;
    Protocol grounded;
    std::size_t bytes() const { return given.bytes() + grounded.bytes(); }
  };

  std::shared_ptr<const OperatorSpec> spec_of_engine() const;
  Key<BoundaryHistory> history_key();
  void answer_by_engine(const EitQuery& query);

  const Call& call_;
  const v1::Experiment& message_;
  const v1::Medium& further_;
  std::shared_ptr<const LoadedSetup> setup_;
  UnitSizes units_;
  v1::Medium medium_;
  Materials materials_;
  std::shared_ptr<const Inclusions> inclusions_;
  v1::Engine engine_;
  Selection selection_;
  std::shared_ptr<const Protocols> protocols_;
  std::string key_;
  std::variant<std::monostate, BoundaryModel, CellModel> model_;
};

}  // namespace dtn::server
