#include "server/query/experiment.h"

#include "core/eit/training.h"
#include "server/api_error.h"
#include "server/query/accuracy.h"
#include "server/wire/names.h"

namespace dtn::server {
namespace {

constexpr int kMostNodes = 2048;
constexpr int kMostParts = 4;
// A measurement combines a few entries of the transfer matrix.
constexpr double kEntriesPerReading = 3;

v1::TrainingOptions body_options(const v1::Setup& setup) {
  v1::TrainingOptions options;
  options.set_method(v1::METHOD_ELECTRODES);
  *options.mutable_electrodes() = setup.electrodes();
  return options;
}

std::shared_ptr<const Recipe> recipe_of(const Call& call, const LoadedSetup& setup,
                                        const v1::Experiment& message, const v1::Medium& medium) {
  const bool points = medium.model() == v1::Medium::MODEL_POINT;
  if (!points && !message.has_tolerance()) return setup.recipe;
  v1::TrainingOptions options = body_options(setup.message);
  if (message.has_tolerance()) options.set_tolerance(message.tolerance());
  for (v1::Electrode& electrode : *options.mutable_electrodes())
    electrode.set_width(points ? 0 : electrode.width());
  return call.catalog.sibling(*setup.recipe, options);
}

std::shared_ptr<const Inclusions> inclusions_of(const Call& call, const LoadedSetup& setup,
                                                const v1::Medium::Inclusions& given) {
  std::string key = "inclusions " + setup.id;
  for (const v1::Inclusion& one : given.list())
    key += content_hash(one.curve().SerializeAsString());
  return call.cache.get(
      key, [&] { return read_inclusions(*setup.recipe->domain, given.list(), setup.electrodes); });
}

}  // namespace

std::shared_ptr<const LoadedSetup> load_setup(const Call& call, const std::string& name) {
  const std::string id = call.store.setups.resolve(name);
  return call.cache.get("setup " + id, [&] {
    auto setup = std::make_shared<LoadedSetup>(id, call.store.setups.get(id));
    setup->recipe = call.catalog.recipe(setup->message.domain(), body_options(setup->message));
    const Domain& domain = *setup->recipe->domain;
    setup->electrodes = read_electrodes(domain, setup->message.electrodes());
    setup->inclusions =
        read_inclusions(domain, setup->message.medium().inclusions().list(), setup->electrodes);
    return setup;
  });
}

Experiment::Experiment(const Call& call, const v1::Experiment& message, bool start_training)
    : call_(call),
      message_(message),
      setup_(load_setup(call, message.setup())),
      units_(read_units(setup_->message.units())),
      medium_(overridden(setup_->message.medium(), message.medium())),
      materials_(read_materials(medium_, setup_->message.electrodes_size(), units_)),
      selection_(call, recipe_of(call, *setup_, message, medium_), start_training),
      inclusions_(message.medium().has_inclusions()
                      ? inclusions_of(call, *setup_, medium_.inclusions())
                      : setup_->inclusions) {
  const bool points = medium_.model() == v1::Medium::MODEL_POINT;
  protocols_ = call.cache.get(
      fmt::format("protocol {} {} {}", setup_->id, points, message.protocol().SerializeAsString()),
      [&] {
        const Protocol given =
            read_protocol(message.protocol(), setup_->message.electrodes_size(), units_);
        auto both = std::make_shared<Protocols>(given, given);
        both->grounded.ground(points ? std::vector<Footprint>(setup_->electrodes.size())
                                     : setup_->electrodes);
        return both;
      });
}

double Experiment::volts() const {
  const double thickness =
      setup_->message.has_thickness() ? setup_->message.thickness() * units_.length : 1;
  return units_.current / (thickness * units_.voltage);
}

std::string Experiment::key() const {
  return fmt::format("{} {} {}", selection_.body()->serial, setup_->id,
                     content_hash(message_.medium().SerializeAsString()));
}

Medium Experiment::medium(const ComplexVector& zeta) const {
  return {.model = materials_.model,
          .zeta = zeta,
          .inclusions = inclusions_,
          .contrasts =
              inclusions_->contrasts(materials_.conductivity.value_or(1), materials_.inclusions)};
}

double Experiment::aim() const {
  return (message_.has_tolerance() ? message_.tolerance() : kDefaultVoltageTolerance) /
         kEntriesPerReading;
}

// More sources help only while the leak keeps falling.
std::optional<v1::TrainingOptions> Experiment::finer_options(const Response& response, double aim,
                                                             double leak_before) const {
  const Response::Causes& causes = response.causes();
  v1::TrainingOptions finer = recipe().options;
  const bool sources = causes.sources > aim / 3 && causes.sources < leak_before / 3 &&
                       finer.node_count() < kMostNodes &&
                       causes.sources > 3 * selection_.body()->report.value_error();
  const bool parts = causes.electrodes > aim / 3 && finer.electrode_parts() < kMostParts &&
                     aim > 3 * ElectrodeBasis::kResolution &&
                     2 * response.body().layer().size() < 4000;
  if (sources) finer.set_node_count(2 * finer.node_count());
  if (parts) finer.set_electrode_parts(2 * finer.electrode_parts());
  return sources || parts ? std::optional(finer) : std::nullopt;
}

std::string Experiment::advice(const Response& response) const {
  return fmt::format(
      "The solution is worst near {}; widen any narrow gap there, give outlines as splines, or ask "
      "for a looser tolerance",
      domain().describe(response.worst_point()));
}

std::shared_ptr<const Response> Experiment::solve() {
  const ComplexVector impedances =
      materials_.impedances.value_or(ComplexVector::Zero(setup_->message.electrodes_size()));
  return solve(materials_.conductivity.value_or(1) * impedances);
}

std::shared_ptr<const Response> Experiment::solve(const ComplexVector& zeta) {
  for (double leak_before = kInfinity;;) {
    auto response = call_.cache.get("response " + key() + key_of_numbers(zeta), [&] {
      const auto loaded = selection_.body();
      return std::make_shared<Response>(loaded->body, medium(zeta), aim(),
                                        Memo(call_.cache, fmt::format("body {}", loaded->serial)),
                                        call_.checkpoint);
    });
    const double accuracy = response->causes().total();
    const auto finer =
        accuracy <= aim() ? std::nullopt : finer_options(*response, aim(), leak_before);
    if (!finer) {
      if (!message_.has_tolerance())
        require_acceptable(recipe(), accuracy, [&] { return advice(*response); });
      return response;
    }
    leak_before = response->causes().sources;
    selection_.refine(*finer, "the inclusions or the electrodes need a finer operator");
  }
}

void Experiment::require_accuracy(const Response& response, const Phasors& readings) const {
  if (!message_.has_tolerance()) return;
  const double largest = readings.values.cwiseAbs().maxCoeff<Eigen::PropagateNumbers>();
  if (largest > 0)
    require_acceptable(recipe(), readings.errors.maxCoeff<Eigen::PropagateNumbers>() / largest,
                       [&] { return advice(response); });
}

}  // namespace dtn::server
