// A method is what one kind of operator needs to be trained, stored, loaded, measured in bytes and
// reported. The rest of the server finds it in the table, and asks no operator what kind it is.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/geometry/solid.h"
#include "core/laplace/placement.h"
#include "dtn/v1/training.pb.h"
#include "server/cache.h"

namespace dtn::server {

struct Method;

// All that is known of an operator before it is trained.
struct OperatorSpec {
  std::string id;
  std::string domain_id;
  v1::TrainingOptions options;  // Canonical.
  std::shared_ptr<const Body> body;
  // For a body of the plane. A solid has neither.
  std::shared_ptr<const Domain> domain;
  std::vector<Place> nodes;

  // Throws for a body of the plane.
  const Solid& solid() const { return dynamic_cast<const Solid&>(*body); }
  const Method& method() const;
  std::size_t bytes() const;
};

// Tells apart objects that were loaded separately, in the cache keys of what is derived from them.
std::uint64_t next_serial();

// A trained operator, ready for queries. Each method has its own kind, in loaded.h.
struct Loaded {
  virtual ~Loaded() = default;

  // Its charges, and its nodes if queries use them.
  virtual std::pair<std::vector<Position>, std::vector<Position>> sketch() const { return {}; }
  virtual std::size_t bytes() const = 0;

  std::shared_ptr<const OperatorSpec> spec;
  v1::TrainingReport report;
  std::uint64_t serial = next_serial();
  // The parts that bytes() leaves out, since solutions keep them alive too.
  std::vector<SharedPart> operators;
};

enum class Query : std::uint8_t {
  kValuesAndFlux,
  kBeyondValuesAndFlux,  // Gradients, totals, spectra, trigonometric matrices and the lifting.
  kTrainedPoissonProblem,
  kEit,
  kLaplaceOnSolid,
};

// Options that only some methods have.
struct Settings {
  void (*fill_in)(v1::TrainingOptions& options, int dimension);
  // Throws if any is set.
  void (*clear)(v1::TrainingOptions& options);
};

struct TrainingResult {
  v1::TrainingReport report;
  std::string model;
  // What loading that model would give, if the training has made it already.
  std::shared_ptr<Loaded> loaded = nullptr;
};

// Hears of progress. It throws to stop the training.
using Tell = std::function<void(const v1::Progress&)>;

struct Method {
  std::vector<const Settings*> settings;
  std::vector<Query> answers;
  // For a query that it does not answer; {} is what was asked for.
  std::string_view refusal;
  // What takes its place on a solid, with the same settings. Null if nothing does.
  const Method* on_solids = nullptr;
  // Throws for what can be seen to be wrong before a job is queued.
  void (*validate)(const OperatorSpec& spec) = [](const OperatorSpec& /*spec*/) {};
  TrainingResult (*train)(const OperatorSpec& spec, const Tell& tell);
  std::shared_ptr<Loaded> (*load)(const OperatorSpec& spec, const std::string& model);
  // For an operator whose outputs are fixed in training: the options for these points, or if there
  // are none, for the nodes.
  void (*fix_outputs)(v1::TrainingOptions& options, const v1::Matrix* points, bool flux) = nullptr;
};

// The table's rows. Each file of this folder defines its own.
extern const Method kAdaptiveMethod, kLeastSquaresMethod, kAdamMethod, kRbfMethod,
    kElectrodesMethod, kCellsMethod, kSolidAdaptiveMethod, kSolidNetworkMethod;
// Those of both methods for EIT.
extern const Settings kElectrodeList;

// Fills in defaults, so that options with one meaning are one message. Throws if they are invalid.
v1::TrainingOptions canonical_options(v1::TrainingOptions options, int dimension);

// For the networks, which are trained for their outputs.
void fix_network_outputs(v1::TrainingOptions& options, const v1::Matrix* points, bool flux);

// Passes on the progress of a placement of sources.
ProgressCallback telling(const Tell& tell);

}  // namespace dtn::server
