#include "core/eit/forward_model.h"

#include "core/eit/geometry_jacobians.h"

namespace dtn {
namespace {

Eigen::Map<Matrix> room_if(bool wanted, JacobianView::Part part, const ByCells& by,
                           const JacobianView::Storage& storage) {
  if (!wanted) return {nullptr, 0, 0};
  return storage(part, by.cells.size(), by.protocol.size());
}

}  // namespace

JacobianView::JacobianView(const ByCells& by, bool real_medium, const Storage& storage)
    : values(room_if(true, Part::kValues, by, storage)),
      values_imag(room_if(!real_medium || by.factor.imag() != 0, Part::kValuesImag, by, storage)),
      errors(room_if(by.with_errors, Part::kErrors, by, storage)) {}

CellJacobian ForwardSolution::jacobian(const ByCells& by) const {
  CellJacobian result;
  const std::array parts{&result.values, &result.values_imag, &result.errors};
  const auto storage = [&](JacobianView::Part part, Index rows, Index cols) {
    Matrix& own = *parts[static_cast<std::size_t>(part)];
    own.resize(rows, cols);
    return Matrix::Map(own.data(), rows, cols);
  };
  jacobian_in(storage, by);
  return result;
}

ShapeJacobian ForwardSolution::shape_jacobian(const Protocol& protocol) const {
  return outline_jacobian(*this, protocol);
}

}  // namespace dtn
