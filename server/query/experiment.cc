#include "server/query/experiment.h"

#include <absl/cleanup/cleanup.h>

#include "core/eit/cells/solid_cells.h"
#include "core/error.h"
#include "server/api_error.h"
#include "server/query/engine.h"
#include "server/wire/names.h"
#include "server/wire/options.h"

namespace dtn::server {
namespace {

// Tighter than this, the cell engine would do no better than the boundary engine has.
constexpr double kTightestToHandOver = 1e-5;

v1::TrainingOptions with_electrodes(v1::TrainingOptions options, const v1::Setup& setup,
                                    bool points) {
  *options.mutable_electrodes() = points ? as_points(setup.electrodes()) : setup.electrodes();
  return options;
}

UnitSizes units_for(const v1::Units& of_setup, const v1::Protocol& protocol) {
  const UnitSizes units = read_units(of_setup);
  return protocol.si_units() ? UnitSizes{.length = units.length} : units;
}

std::shared_ptr<const Inclusions> inclusions_of(const Call& call, const LoadedSetup& setup,
                                                const v1::Medium::Inclusions& given) {
  std::string curves;
  for (const v1::Inclusion& one : given.list())
    curves += content_hash(one.curve().SerializeAsString() + one.surface().SerializeAsString()) +
              (one.has_surface() ? "s" : "c");
  return call.cached(Key<Inclusions>(setup.id, curves), [&] {
    return read_inclusions(*setup.spec->body, given.list(), setup.electrodes.footprints);
  });
}

}  // namespace

std::shared_ptr<const LoadedSetup> load_setup(const Call& call, const std::string& name) {
  const std::string id = call.store.setups.resolve(name);
  return call.cached(Key<LoadedSetup>(id), [&] {
    auto setup = std::make_shared<LoadedSetup>(id, call.store.setups.get(id));
    const auto body = call.catalog.body(id_in(kDomains, setup->message.domain()));
    const v1::Engine engine = body->dimension() == 2 ? v1::ENGINE_BOUNDARY : v1::ENGINE_CELLS;
    setup->spec = call.catalog.spec(
        setup->message.domain(),
        with_electrodes(engine_options(engine, *body, {}, {}), setup->message, false));
    setup->electrodes = read_electrodes(*setup->spec->body, setup->message.electrodes());
    setup->inclusions = read_inclusions(*body, setup->message.medium().inclusions().list(),
                                        setup->electrodes.footprints);
    return setup;
  });
}

Experiment::Experiment(const Call& call, const v1::Experiment& message, bool start_training,
                       const v1::Medium& further)
    : call_(call),
      message_(message),
      further_(further),
      setup_(load_setup(call, message.setup())),
      units_(units_for(setup_->message.units(), message.protocol())),
      medium_(overridden(overridden(setup_->message.medium(), message.medium()), further)),
      materials_(read_materials(medium_, setup_->message.electrodes_size(), units_,
                                load_map(call, *setup_->spec, medium_))),
      inclusions_(message.medium().has_inclusions() || further.has_inclusions()
                      ? inclusions_of(call, *setup_, medium_.inclusions())
                      : setup_->inclusions),
      engine_(choose_engine(message.engine(), *setup_->spec->body, medium_, *inclusions_)),
      selection_(call, spec_of_engine(), start_training) {
  const bool points = medium_.model() == v1::Medium::MODEL_POINT;
  protocols_ = call.cached(Key<Protocols>(setup_->id, points, message.protocol()), [&] {
    const Protocol given =
        read_protocol(message.protocol(), setup_->message.electrodes_size(), units_);
    auto both = std::make_shared<Protocols>(given, given);
    both->grounded.ground((points ? 0 : 1) * setup_->electrodes.sizes());
    return both;
  });
}

std::shared_ptr<const OperatorSpec> Experiment::spec_of_engine() const {
  const Body& body = *setup_->spec->body;
  const bool points = medium_.model() == v1::Medium::MODEL_POINT;
  v1::TrainingOptions options =
      with_electrodes(engine_options(engine_, body, medium_, tolerance()), setup_->message, points);
  if (body.dimension() == 3)
    options.set_rim_layers(layers_needed(materials_.model, medium().zeta,
                                         (points ? 0 : 1) * setup_->electrodes.sizes()));
  return call_.catalog.sibling(*setup_->spec, options);
}

double Experiment::volts() const {
  if (body().dimension() == 3) return units_.current / (units_.length * units_.voltage);
  const double thickness =
      setup_->message.has_thickness() ? setup_->message.thickness() * units_.length : 1;
  return units_.current / (thickness * units_.voltage);
}

const std::string& Experiment::key() {
  if (key_.empty()) {
    key_ = fmt::format(
        "{} {} {} {}", selection_.loaded<Loaded>().serial, setup_->id, message_.tolerance(),
        content_hash(Key<Experiment>(message_.medium(), further_, message_.protocol()).text()));
  }
  return key_;
}

// Media that bring their own inclusions would otherwise push out the work on the setup's.
Key<BoundaryHistory> Experiment::history_key() {
  return Key<BoundaryHistory>(selection_.asked().id, setup_->id, inclusions_ == setup_->inclusions);
}

ForwardModel& Experiment::model() {
  if (auto* made = std::get_if<BoundaryModel>(&model_)) return *made;
  if (auto* made = std::get_if<CellModel>(&model_)) return *made;
  if (engine_ == v1::ENGINE_CELLS)
    return model_.emplace<CellModel>(selection_.loaded<LoadedCells>().op);
  const auto finer = [this](const Resolution& resolution) {
    selection_.refine(with_resolution(spec().options, resolution),
                      "the inclusions or the electrodes need a finer operator");
    return selection_.loaded<LoadedElectrodes>().op;
  };
  const auto history = call_.cache.find(history_key());
  return model_.emplace<BoundaryModel>(selection_.loaded<LoadedElectrodes>().op,
                                       read_resolution(spec().options), finer,
                                       history ? *history : BoundaryHistory());
}

std::vector<SharedPart> Experiment::operators() { return selection_.loaded<Loaded>().operators; }

void Experiment::resume(const v1::TrainingOptions& options) {
  selection_.change(options);
  engine_ = options.method() == v1::METHOD_CELLS ? v1::ENGINE_CELLS : v1::ENGINE_BOUNDARY;
  model_ = {};
}

void Experiment::answer_by_engine(const EitQuery& query) {
  // A query that must wait for a finer operator comes back, and should not start afresh.
  const absl::Cleanup keep = [this] {
    if (const auto* made = std::get_if<BoundaryModel>(&model_))
      call_.cache.put(history_key(), made->history());
  };
  answer_accurately(model(), medium(), tolerance(), query);
}

void Experiment::answer(const EitQuery& query) {
  try {
    return answer_by_engine(query);
  } catch (const Error& error) {
    const bool may_hand_over = message_.engine() == v1::ENGINE_UNSPECIFIED &&
                               engine_ == v1::ENGINE_BOUNDARY && !materials_.inclusions.empty() &&
                               tolerance().value_or(1) >= kTightestToHandOver;
    if (!may_hand_over || (error.fault() != Fault::kAccuracy && error.fault() != Fault::kLimit))
      throw;
  }
  engine_ = v1::ENGINE_CELLS;
  resume(spec_of_engine()->options);
  answer_by_engine(query);
}

}  // namespace dtn::server
