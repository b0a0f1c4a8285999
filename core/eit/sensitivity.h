// How readings change with the conductivity and the contact impedances. By reciprocity each is a
// product of two potentials, that of the drive and that of the measure taken as a drive. As in
// Response, the background's conductivity and the thickness are 1. Results have a column for each
// reading.
#pragma once

#include "core/eit/cells.h"
#include "core/eit/protocol.h"
#include "core/eit/response.h"

namespace dtn {

// -∇u·∇v, for each unit of area.
Phasors sensitivity_at(const Response& response, const Protocol& protocol,
                       std::span<const Point> points, const Checkpoint& checkpoint = {});

// ∫ ∇u·∇v over the part of each cell that is in the body, for every pair of unit patterns.
struct CellEnergies {
  CellEnergies(const Response& response, const Cells& cells, const Checkpoint& checkpoint = {});

  Matrix forms;       // A square block of columns for each cell in turn.
  Matrix forms_imag;  // Empty for a real medium.
  Vector errors;      // For the largest entry of a cell's block.

  std::size_t bytes() const { return bytes_of(forms) + bytes_of(forms_imag); }
};

// -factor ∫ ∇u·∇v, with a row for each cell.
CellJacobian sensitivity_on(const CellEnergies& energies, const Protocol& protocol,
                            Complex factor = 1);

// ∫ j j' ds, the derivative by each electrode's ζ. Throws where that is 0, since it is then
// infinite.
Phasors sensitivity_to_contacts(const Response& response, const Protocol& protocol);

}  // namespace dtn
