// What each method loads. Immutable, and so safe to share between threads.
#pragma once

#include "core/eit/boundary/electrode_operator.h"
#include "core/eit/cells/cell_operator.h"
#include "core/geometry/locate.h"
#include "core/laplace/conditions.h"
#include "core/laplace/operator.h"
#include "core/learned/network/training.h"
#include "core/learned/rbf/network.h"
#include "server/methods/method.h"
#include "server/methods/stored.h"

namespace dtn::server {

struct LoadedOperator final : Loaded {
  LoadedOperator(const OperatorSpec& of, const Conditions& conditions, Operator trained,
                 Network learned)
      : op(std::move(trained)),
        network(std::move(learned)),
        from_nodes(*of.domain, of.nodes, conditions.kinds()) {}

  std::pair<std::vector<Position>, std::vector<Position>> sketch() const override {
    return {to_positions(op.model().sources.charges), to_positions(points_of(spec->nodes))};
  }
  std::size_t bytes() const override { return op.bytes() + network.bytes() + spec->bytes(); }
  bool has_network() const { return !network.factors.empty(); }

  Operator op;
  // If it has factors, it gives the answers, and `op` only estimates their errors.
  Network network;
  Interpolation from_nodes;
};

struct LoadedSolid final : Loaded {
  explicit LoadedSolid(SolidModel trained) : model(std::move(trained)) {}

  std::pair<std::vector<Position>, std::vector<Position>> sketch() const override {
    return {{}, model.nodes.points};
  }
  std::size_t bytes() const override {
    return model.grid.bytes() + model.network.bytes() + bytes_of(model.entry_errors) +
           spec->bytes();
  }
  bool has_network() const { return !model.network.factors.empty(); }

  SolidModel model;
};

struct LoadedRbf final : Loaded {
  explicit LoadedRbf(RbfNetwork trained) : network(std::move(trained)) {}

  std::size_t bytes() const override {
    return network.bytes() + report.ByteSizeLong() + spec->bytes();
  }

  RbfNetwork network;
};

struct LoadedElectrodes final : Loaded {
  explicit LoadedElectrodes(std::shared_ptr<const ElectrodeOperator> trained)
      : op(std::move(trained)) {
    operators = {op};
  }

  std::pair<std::vector<Position>, std::vector<Position>> sketch() const override {
    return {to_positions(op->model().sources.charges), {}};
  }
  std::size_t bytes() const override { return spec->bytes(); }

  std::shared_ptr<const ElectrodeOperator> op;
};

struct LoadedCells final : Loaded {
  explicit LoadedCells(std::shared_ptr<const CellOperator> trained) : op(std::move(trained)) {
    operators = {op};
  }

  std::size_t bytes() const override { return spec->bytes(); }

  std::shared_ptr<const CellOperator> op;
};

}  // namespace dtn::server
