#include "server/wire/setup.h"

#include "core/error.h"
#include "core/geometry/canonical.h"
#include "formats/units.h"
#include "server/api_error.h"
#include "server/wire/conductivity.h"
#include "server/wire/names.h"
#include "server/wire/shape.h"
#include "server/wire/solid.h"

namespace dtn::server {
namespace {

double unit_size(const std::string& name, formats::Quantity quantity, std::string_view examples) {
  if (name.empty()) return 1;
  const std::optional<formats::Unit> unit = formats::unit_called(name);
  if (unit && unit->quantity == quantity) return unit->size;
  throw ApiError(v1::REASON_BAD_REQUEST, "{} is no unit of {}", in_quotes(name), examples);
}

ComplexVector read_impedances(const v1::Medium& medium, int electrodes) {
  const int count = medium.contact_impedances_size();
  if (count != 1 && count != electrodes) {
    throw ApiError(
        v1::REASON_BAD_DATA,
        "there are {} contact impedances for {} electrodes; give one for all, or one for each",
        count, electrodes);
  }
  ComplexVector impedances(electrodes);
  for (int l = 0; l < electrodes; ++l) {
    impedances[l] = read_complex(medium.contact_impedances(l % count));
    if (impedances[l].real() >= 0 && std::abs(impedances[l]) <= 1e100) continue;
    throw ApiError(v1::REASON_BAD_DATA,
                   "the contact impedance of electrode {} is {}, which is not physical; it must be "
                   "finite, and its real part 0 or more",
                   l + 1, impedances[l].real());
  }
  return impedances;
}

std::shared_ptr<const Shell> shell_of(const Solid& solid, const v1::Inclusion& inclusion,
                                      const std::string& label) {
  if (inclusion.has_surface()) return read_shell(inclusion.surface(), label);
  const Curve curve = canonical(read_curve(inclusion.curve(), label), label);
  try {
    return tube(std::make_shared<Domain>(Shape{curve}), solid.extent().min().z(),
                solid.extent().max().z());
  } catch (const Error& error) {
    throw Error(error.fault(), "{}: {}", label, error.what());
  }
}

}  // namespace

v1::Complex write_complex(Complex number) {
  v1::Complex message;
  message.set_re(number.real());
  message.set_im(number.imag());
  return message;
}

UnitSizes read_units(const v1::Units& units) {
  using enum formats::Quantity;
  return {.length = unit_size(units.length(), kLength, "length; use one of m, cm, mm, um, in"),
          .current = unit_size(units.current(), kCurrent, "current; use one of A, mA, uA"),
          .voltage = unit_size(units.voltage(), kVoltage, "voltage; use one of V, mV, uV")};
}

Medium Materials::relative(std::shared_ptr<const Inclusions> outlines) const {
  const Complex scale = conductivity.value_or(1);
  Medium medium{.model = model,
                .zeta = scale * impedances.value_or(ComplexVector::Zero(electrodes)),
                .background = map,
                .inclusions = std::move(outlines),
                .conductivities = ComplexVector(inclusions.size())};
  for (Index i = 0; const Complex own : inclusions)
    medium.conductivities[i++] = std::abs(own) > 1e100 * std::abs(scale) ? kInfinity : own / scale;
  return medium;
}

Materials read_materials(const v1::Medium& medium, int electrodes, const UnitSizes& units,
                         std::shared_ptr<const ConductivityMap> map) {
  if (!v1::Medium::Model_IsValid(medium.model())) {
    throw ApiError(v1::REASON_BAD_REQUEST, "there is no electrode model {}",
                   static_cast<int>(medium.model()));
  }
  Materials materials{.model = medium.model() == v1::Medium::MODEL_GAP ? ElectrodeModel::kGap
                                                                       : ElectrodeModel::kComplete,
                      .electrodes = electrodes,
                      .map = std::move(map)};
  if (medium.has_conductivity_map()) materials.conductivity = materials.map->scale();
  if (medium.has_conductivity()) {
    materials.conductivity = read_complex(medium.conductivity());
    require_physical(*materials.conductivity, "the background", false);
  }
  if (!medium.contact_impedances().empty())
    materials.impedances = read_impedances(medium, electrodes) / units.length;
  for (const v1::Inclusion& inclusion : medium.inclusions().list()) {
    const std::string owner = fmt::format("inclusion {}", materials.inclusions.size() + 1);
    if (!inclusion.has_conductivity())
      throw ApiError(v1::REASON_BAD_DATA, "{} has no conductivity", owner);
    require_physical(materials.inclusions.emplace_back(read_complex(inclusion.conductivity())),
                     owner, true);
  }
  return materials;
}

std::shared_ptr<Inclusions> read_inclusions(const Body& body, const InclusionList& list,
                                            std::span<const Footprint> electrodes) {
  require_within(list.size(), kMaxInclusions, "inclusions");
  const auto* solid = dynamic_cast<const Solid*>(&body);
  std::vector<Curve> curves;
  std::vector<std::shared_ptr<const Shell>> shells;
  for (int number = 1; const v1::Inclusion& inclusion : list) {
    const std::string label = fmt::format("inclusion {}", number++);
    if (inclusion.has_surface() && (solid == nullptr || inclusion.has_curve())) {
      throw ApiError(
          v1::REASON_BAD_GEOMETRY, "{} is a surface, {}", label,
          solid == nullptr ? "but the body is flat; give it a height" : "and a curve too");
    }
    if (solid != nullptr) {
      shells.push_back(shell_of(*solid, inclusion, label));
    } else {
      curves.push_back(read_curve(inclusion.curve(), label));
    }
  }
  if (solid != nullptr) return std::make_shared<Inclusions>(*solid, std::move(shells));
  return std::make_shared<Inclusions>(as_plane(body), curves, electrodes);
}

v1::Medium overridden(v1::Medium medium, const v1::Medium& by) {
  if (by.model() != v1::Medium::MODEL_UNSPECIFIED) medium.set_model(by.model());
  if (by.has_conductivity() || by.has_conductivity_map()) {
    medium.clear_conductivity();
    medium.clear_conductivity_map();
  }
  if (by.has_conductivity()) *medium.mutable_conductivity() = by.conductivity();
  if (by.has_conductivity_map()) *medium.mutable_conductivity_map() = by.conductivity_map();
  if (by.has_mesh()) *medium.mutable_mesh() = by.mesh();
  if (!by.contact_impedances().empty())
    *medium.mutable_contact_impedances() = by.contact_impedances();
  if (by.has_inclusions()) *medium.mutable_inclusions() = by.inclusions();
  if (by.inclusion_conductivities().empty()) return medium;
  InclusionList& list = *medium.mutable_inclusions()->mutable_list();
  if (by.inclusion_conductivities_size() != list.size()) {
    throw ApiError(v1::REASON_BAD_DATA, "there are {} conductivities for {} inclusions",
                   by.inclusion_conductivities_size(), list.size());
  }
  for (int i = 0; i < list.size(); ++i)
    *list[i].mutable_conductivity() = by.inclusion_conductivities(i);
  return medium;
}

v1::Setup write_setup(const v1::RegisterSetupRequest& request,
                      const std::shared_ptr<const Body>& body, const std::string& domain_name) {
  v1::Setup setup;
  setup.set_domain(domain_name);
  *setup.mutable_electrodes() = settle_electrodes(*body, request);
  *setup.mutable_units() = request.units();
  if (request.has_thickness()) {
    if (body->dimension() == 3)
      throw ApiError(v1::REASON_BAD_GEOMETRY, "a solid has no thickness; that is for a flat body");
    require_range("the thickness", request.thickness(), 1e-100, 1e100);
    setup.set_thickness(request.thickness());
  }
  v1::Medium& medium = *setup.mutable_medium() = overridden({}, request.medium());
  read_materials(
      medium, setup.electrodes_size(), read_units(setup.units()),
      read_map(body, medium, read_covering(*body, cell_options(medium, body->dimension()))));
  InclusionList& list = *medium.mutable_inclusions()->mutable_list();
  read_inclusions(*body, list, read_electrodes(*body, setup.electrodes()).footprints);
  for (v1::Inclusion& inclusion : list) {
    if (inclusion.has_curve())
      *inclusion.mutable_curve() = write_curve(canonical(read_curve(inclusion.curve(), ""), ""));
  }
  setup.DiscardUnknownFields();
  setup.set_name(name_in(kSetups, content_hash(setup.SerializeAsString())));
  return setup;
}

}  // namespace dtn::server
