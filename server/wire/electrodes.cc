#include "server/wire/electrodes.h"

#include "server/api_error.h"
#include "server/wire/shape.h"
#include "server/wire/solid.h"

namespace dtn::server {
namespace {

std::vector<Electrode> plane_electrodes(const ElectrodeList& list) {
  std::vector<Electrode> electrodes;
  for (const v1::Electrode& one : list) {
    if (one.center().has_z() || one.height() != 0 || one.radius() != 0 || !one.nodes().empty()) {
      throw ApiError(v1::REASON_BAD_GEOMETRY,
                     "electrode {} has a z, a height or a radius, but the body is flat; give the "
                     "body a height, or the electrode only x, y and a width",
                     electrodes.size() + 1);
    }
    electrodes.push_back({read_point(one.center()), one.width()});
  }
  return electrodes;
}

std::vector<SolidElectrode> solid_electrodes(const ElectrodeList& list) {
  std::vector<SolidElectrode> electrodes;
  for (const v1::Electrode& one : list) {
    const std::string label =
        fmt::format("the centre of electrode {} on a solid", electrodes.size() + 1);
    electrodes.push_back(
        {one.nodes().empty() ? read_position(one.center(), label) : Position::Zero(),
         one.width(),
         one.height(),
         one.radius(),
         {one.nodes().begin(), one.nodes().end()}});
  }
  return electrodes;
}

ElectrodeList spaced_evenly(const Body& body,
                            const v1::RegisterSetupRequest::EvenElectrodes& even) {
  const auto* solid = dynamic_cast<const Solid*>(&body);
  if (even.heights().empty() != (solid == nullptr)) {
    throw ApiError(v1::REASON_BAD_GEOMETRY, "{}",
                   solid == nullptr
                       ? "the electrodes have heights, but the body is flat; give it a height"
                       : "on a solid, give the heights of the rings of electrodes");
  }
  require_electrode_count(std::int64_t{even.count()} * std::max(1, even.heights_size()));
  const auto first = even.has_first() ? std::optional(read_point(even.first())) : std::nullopt;
  ElectrodeList list;
  const auto add = [&](const Position& center) {
    v1::Electrode& added = *list.Add();
    *added.mutable_center() = write_position(center, body.dimension());
    added.set_width(even.width());
    added.set_height(even.height());
    added.set_radius(even.radius());
  };
  if (solid == nullptr) {
    for (const Electrode& one :
         even_electrodes(as_plane(body), even.count(), 0, first, even.clockwise()))
      add(to_position(one.center));
    return list;
  }
  for (const double height : even.heights())
    std::ranges::for_each(ring_around(*solid, height, even.count(), first, even.clockwise()), add);
  return list;
}

}  // namespace

PlacedElectrodes read_electrodes(const Body& body, const ElectrodeList& list) {
  require_electrode_count(list.size());
  if (const auto* solid = dynamic_cast<const Solid*>(&body))
    return {.pads = place_electrodes(*solid, solid_electrodes(list))};
  return {.footprints = place_electrodes(as_plane(body), plane_electrodes(list))};
}

ElectrodeList settle_electrodes(const Body& body, const v1::RegisterSetupRequest& request) {
  if (request.has_even_electrodes() && !request.electrodes().empty())
    throw ApiError(v1::REASON_BAD_REQUEST, "give either electrodes or even_electrodes");
  ElectrodeList list = request.has_even_electrodes()
                           ? spaced_evenly(body, request.even_electrodes())
                           : request.electrodes();
  const auto [footprints, pads] = read_electrodes(body, list);
  for (int l = 0; const Pad& pad : pads)
    *list[l++].mutable_center() = write_position(pad.center, 3);
  if (footprints.empty()) return list;
  const Domain& domain = as_plane(body);
  require_on_wall(domain, plane_electrodes(list));
  for (int l = 0; const auto& [loop, begin, end] : footprints)
    *list[l++].mutable_center() =
        write_point(domain.to_user(domain.loops()[loop].at((begin + end) / 2).point));
  return list;
}

ElectrodeList as_points(ElectrodeList list) {
  for (v1::Electrode& electrode : list) {
    const v1::Point center = electrode.center();
    electrode.Clear();
    *electrode.mutable_center() = center;
  }
  return list;
}

}  // namespace dtn::server
