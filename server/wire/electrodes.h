// Electrodes to and from their messages.
#pragma once

#include "core/eit/pads.h"
#include "dtn/v1/setup.pb.h"

namespace dtn::server {

using ElectrodeList = google::protobuf::RepeatedPtrField<v1::Electrode>;

// On a body of the plane, or on a solid. The other list is empty.
struct PlacedElectrodes {
  std::vector<Footprint> footprints;
  std::vector<Pad> pads;  // They refer to the solid.

  Vector sizes() const { return pads.empty() ? widths_of(footprints) : areas_of(pads); }
};

PlacedElectrodes read_electrodes(const Body& body, const ElectrodeList& list);
// Those that a request lists or spaces evenly, with their centres on the boundary.
ElectrodeList settle_electrodes(const Body& body, const v1::RegisterSetupRequest& request);
ElectrodeList as_points(ElectrodeList list);

}  // namespace dtn::server
