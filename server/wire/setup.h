// EIT setups and media to and from their messages.
#pragma once

#include <optional>
#include <vector>

#include "core/eit/forward_model.h"
#include "dtn/v1/options.pb.h"
#include "dtn/v1/setup.pb.h"
#include "server/wire/electrodes.h"

namespace dtn::server {

using InclusionList = google::protobuf::RepeatedPtrField<v1::Inclusion>;

inline Complex read_complex(const v1::Complex& number) { return {number.re(), number.im()}; }
v1::Complex write_complex(Complex number);

// Each of the user's units in SI.
struct UnitSizes {
  double length = 1;
  double current = 1;
  double voltage = 1;
};

UnitSizes read_units(const v1::Units& units);

// The physical side of a medium, checked. The curves of its inclusions are not.
struct Materials {
  ElectrodeModel model = ElectrodeModel::kComplete;
  int electrodes = 0;
  std::shared_ptr<const ConductivityMap> map;  // May be null.
  std::optional<Complex> conductivity;         // The background's, or the scale of its map.
  // Over the unit of length, so that times a conductivity each is a ζ.
  std::optional<ComplexVector> impedances;
  std::vector<Complex> inclusions;

  // In proportion to that conductivity.
  Medium relative(std::shared_ptr<const Inclusions> outlines) const;
};

Materials read_materials(const v1::Medium& medium, int electrodes, const UnitSizes& units,
                         std::shared_ptr<const ConductivityMap> map);
std::shared_ptr<Inclusions> read_inclusions(const Body& body, const InclusionList& list,
                                            std::span<const Footprint> electrodes);
// The setup's medium, with whatever a query replaces.
v1::Medium overridden(v1::Medium medium, const v1::Medium& by);

// The canonical setup with its name. Throws if it is not valid.
v1::Setup write_setup(const v1::RegisterSetupRequest& request,
                      const std::shared_ptr<const Body>& body, const std::string& domain_name);

}  // namespace dtn::server
