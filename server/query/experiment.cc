#include "server/query/experiment.h"

#include <absl/cleanup/cleanup.h>

#include "server/api_error.h"
#include "server/wire/names.h"
#include "server/wire/options.h"

namespace dtn::server {
namespace {

v1::TrainingOptions electrode_options(const v1::Setup& setup) {
  v1::TrainingOptions options;
  options.set_method(v1::METHOD_ELECTRODES);
  *options.mutable_electrodes() = setup.electrodes();
  return options;
}

// A tolerance looser than the default shares the default's operator, and so reaches all that it
// does.
std::shared_ptr<const OperatorSpec> spec_of(const Call& call, const LoadedSetup& setup,
                                            const v1::Experiment& message,
                                            const v1::Medium& medium) {
  const bool points = medium.model() == v1::Medium::MODEL_POINT;
  if (message.has_tolerance()) TrainOptions{.tolerance = message.tolerance()}.validate();
  const bool tight = message.has_tolerance() && message.tolerance() < kDefaultVoltageTolerance;
  if (!points && !tight) return setup.spec;
  v1::TrainingOptions options = electrode_options(setup.message);
  if (tight) options.set_tolerance(message.tolerance());
  for (v1::Electrode& electrode : *options.mutable_electrodes())
    electrode.set_width(points ? 0 : electrode.width());
  return call.catalog.sibling(*setup.spec, options);
}

std::shared_ptr<const Inclusions> inclusions_of(const Call& call, const LoadedSetup& setup,
                                                const v1::Medium::Inclusions& given) {
  std::string curves;
  for (const v1::Inclusion& one : given.list())
    curves += content_hash(one.curve().SerializeAsString());
  return call.cached(Key<Inclusions>(setup.id, curves), [&] {
    return read_inclusions(*setup.spec->domain, given.list(), setup.electrodes);
  });
}

}  // namespace

std::shared_ptr<const LoadedSetup> load_setup(const Call& call, const std::string& name) {
  const std::string id = call.store.setups.resolve(name);
  return call.cached(Key<LoadedSetup>(id), [&] {
    auto setup = std::make_shared<LoadedSetup>(id, call.store.setups.get(id));
    setup->spec = call.catalog.spec(setup->message.domain(), electrode_options(setup->message));
    const Domain& domain = *setup->spec->domain;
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
      selection_(call, spec_of(call, *setup_, message, medium_), start_training),
      inclusions_(message.medium().has_inclusions()
                      ? inclusions_of(call, *setup_, medium_.inclusions())
                      : setup_->inclusions) {
  const bool points = medium_.model() == v1::Medium::MODEL_POINT;
  protocols_ = call.cached(Key<Protocols>(setup_->id, points, message.protocol()), [&] {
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

const std::string& Experiment::key() {
  if (key_.empty()) {
    key_ = fmt::format("{} {} {} {}", selection_.loaded<Loaded>().serial, setup_->id,
                       message_.tolerance(), content_hash(message_.medium().SerializeAsString()));
  }
  return key_;
}

Medium Experiment::medium() const {
  const ComplexVector ideal = ComplexVector::Zero(setup_->message.electrodes_size());
  return {.model = materials_.model,
          .zeta = conductivity() * materials_.impedances.value_or(ideal),
          .inclusions = inclusions_,
          .contrasts = inclusions_->contrasts(conductivity(), materials_.inclusions)};
}

// Media that bring their own inclusions would otherwise push out the work on the setup's.
Key<BoundaryHistory> Experiment::history_key() {
  return Key<BoundaryHistory>(selection_.asked().id, setup_->id,
                              message_.medium().has_inclusions());
}

ForwardModel& Experiment::model() {
  if (model_) return *model_;
  const auto finer = [this](const Resolution& resolution) {
    selection_.refine(with_resolution(spec().options, resolution),
                      "the inclusions or the electrodes need a finer operator");
    return selection_.loaded<LoadedElectrodes>().op;
  };
  const auto history = call_.cache.find(history_key());
  return model_.emplace(selection_.loaded<LoadedElectrodes>().op, read_resolution(spec().options),
                        finer, call_.checkpoint, history ? *history : BoundaryHistory());
}

std::vector<SharedPart> Experiment::operators() const {
  return {model_->history().operators.begin(), model_->history().operators.end()};
}

void Experiment::resume(const v1::TrainingOptions& options) {
  selection_.change(options);
  model_.reset();
}

void Experiment::answer(EitQuery query) {
  const Medium given = medium();
  if (!query.solve) query.solve = [&](double aim) { return model().solve(given, aim); };
  model();
  // A query that must wait for a finer operator comes back, and should not start afresh.
  const absl::Cleanup keep = [this] { call_.cache.put(history_key(), model_->history()); };
  answer_accurately(*model_, tolerance(), query);
}

}  // namespace dtn::server
