#include "core/eit/geometry_jacobians.h"
#include "core/eit/readings.h"
#include "core/error.h"
#include "server/query/experiment.h"
#include "server/query/sites.h"
#include "server/rpc/eit_handlers.h"
#include "server/wire/conductivity.h"
#include "server/wire/matrix.h"
#include "server/wire/names.h"

namespace dtn::server {
namespace {

// Pipelines ask again for the same Jacobian, but most media come only once. The first request
// leaves only a note, so that it pushes nothing out of the cache.
struct KeptJacobian {
  std::optional<v1::SensitivityResponse> response;
  std::size_t bytes() const { return response ? response->ByteSizeLong() : 0; }
};

// A Jacobian is too large to be copied into its reply.
JacobianView::Storage storage_in(v1::Field& field) {
  field = {};
  return [&field](JacobianView::Part part, Index rows, Index cols) {
    using enum JacobianView::Part;
    if (part == kErrors) return columns_in(*field.mutable_error_estimate(), rows, cols);
    return columns_in(part == kValues ? *field.mutable_values() : *field.mutable_values_imag(),
                      rows, cols);
  };
}

// What a request asks of a solution. Refers to all that it is given.
class Derivatives {
 public:
  // Throws for a request that no solution could answer.
  Derivatives(const Call& call, const v1::SensitivityRequest& request, const Experiment& experiment)
      : call_(call), request_(request), experiment_(experiment), protocol_(experiment.grounded()) {
    const Index unknowns = choose_unknowns();
    require_room(unknowns, cells_ != nullptr);
    if (request.has_change()) read_change(unknowns);
    if (request.has_weights()) read_weights();
  }

  // Returns the least tolerance that the answer meets.
  double read(const ForwardSolution& solution, v1::SensitivityResponse& response) const {
    if (!curve_parameters_.empty())
      *response.mutable_parameters() =
          write_columns(Vector::Map(curve_parameters_.data(), std::ssize(curve_parameters_)));
    const double error = write(solution, *response.mutable_jacobian()) / kFluxAllowance;
    if (request_.values_only()) response.mutable_jacobian()->clear_error_estimate();
    if (!is_own()) return error;
    // This one goes with the voltages, and so must come from the solution that they would.
    return experiment_.tolerance() ? relative_error(voltages(solution, protocol_)) : 0;
  }

 private:
  bool is_own() const { return request_.by_case() == v1::SensitivityRequest::BY_NOT_SET; }
  bool is_judged() const { return experiment_.tolerance() && !is_own(); }
  bool has_product() const { return request_.has_change() || request_.has_weights(); }
  Complex per_conductivity() const {
    return experiment_.volts() / std::pow(experiment_.conductivity(), 2);
  }

  // Of a product, only the cell engine keeps no form for each cell.
  void require_room(Index unknowns, bool by_cells) const {
    if (has_product() && by_cells && experiment_.engine() == v1::ENGINE_CELLS) return;
    const Index electrodes = protocol_.drives.rows();
    require_within(
        unknowns * std::max(protocol_.size(), electrodes * (by_cells ? electrodes / 4 : 1)),
        kMaxAnswerValues, "values to return");
  }

  // Returns how many there are.
  Index choose_unknowns() {
    const Body& body = experiment_.body();
    if (request_.has_inclusion() || request_.electrode_positions())
      as_plane(body, "a derivative by an inclusion's shape or by the electrodes' positions");
    if (request_.has_points()) {
      sites_ = interior_sites(call_, experiment_.spec(), request_.points());
      return sites_->reply_size();
    }
    if (request_.has_inclusion()) {
      const Medium medium = experiment_.medium();
      require_range("the inclusion's number", request_.inclusion(), 1,
                    static_cast<double>(medium.conductivities.size()));
      Curve curve = medium.inclusions->curves()[request_.inclusion() - 1];
      for (const double* parameter : parameters_of(curve)) curve_parameters_.push_back(*parameter);
      return std::ssize(curve_parameters_);
    }
    if (request_.contact_impedances() || request_.electrode_positions())
      return protocol_.drives.rows();
    const ConductivityMap* map = experiment_.materials().map.get();
    if (request_.has_pixels() || request_.has_mesh()) {
      given_cells_ = request_.has_pixels()
                         ? pixel_cells()
                         : std::make_shared<Partition>(read_mesh(body, request_.mesh()));
      cells_ = given_cells_.get();
    } else if (is_own() && map != nullptr && map->covering() != nullptr) {
      cells_ = &map->covering()->partition;
    } else {
      throw ApiError(
          v1::REASON_BAD_REQUEST,
          "this medium has no pixels or elements of its own; give points, pixels, a mesh, "
          "contact impedances, electrode positions or an inclusion");
    }
    return cells_->size();
  }

  std::shared_ptr<const Partition> pixel_cells() const {
    const Pixels pixels = read_pixels(experiment_.body(), request_.pixels());
    require_room(pixels.size(), true);  // Before they take memory.
    return call_.cached(Key<Partition>(experiment_.spec().domain_id, request_.pixels()),
                        [&] { return std::make_shared<Partition>(pixels); });
  }

  void read_vector(const v1::Field& field, std::string_view name, Index size) {
    vector_ = read_numbers(field.values(), field.has_values_imag() ? &field.values_imag() : nullptr,
                           name);
    if (vector_.size() != size) {
      throw ApiError(v1::REASON_BAD_DATA, "there are {} values in {}, and the Jacobian takes {}",
                     vector_.size(), name, size);
    }
  }

  void read_change(Index unknowns) {
    read_vector(request_.change(), "the change", unknowns);
    for (Index k = 0; k < unknowns; ++k) {
      if (std::norm(vector_[k]) <= kLargestValue) continue;
      if (cells_ == nullptr || experiment_.body().height_above(cells_->center(k)) <= 0) {
        throw ApiError(v1::REASON_BAD_DATA, "the change of {} is not finite",
                       cells_ != nullptr ? cells_->name(k) : fmt::format("unknown {} (from 0)", k));
      }
      vector_[k] = 0;
    }
  }

  void read_weights() {
    read_vector(request_.weights(), "the weights", protocol_.size());
    for (Index i = 0; const Protocol::Reading& reading : protocol_.readings) {
      Complex& weight = vector_[i++];
      if (std::isnan(std::norm(weight))) weight = 0;
      if (weight == 0.0 ||
          std::norm(weight) + protocol_.measures(0, reading.measure) <= kLargestValue)
        continue;
      throw ApiError(
          v1::REASON_BAD_DATA,
          "weight {} is infinite, or is not 0 for a measurement on a driven point electrode", i);
    }
  }

  Phasors by_other_unknowns(const ForwardSolution& solution) const {
    const Complex volts = experiment_.volts() / experiment_.conductivity();
    if (sites_)
      return point_jacobian(solution, protocol_, sites_->positions).times(per_conductivity());
    if (request_.has_inclusion())
      return curve_jacobian(solution, protocol_, request_.inclusion() - 1).times(volts);
    if (request_.electrode_positions()) return position_jacobian(solution, protocol_).times(volts);
    return contact_jacobian(solution, protocol_)
        .times(experiment_.volts() / experiment_.units().length);
  }

  double write(const ForwardSolution& solution, v1::Field& field) const {
    Phasors answer;
    if (cells_ == nullptr) {
      answer = by_other_unknowns(solution);
      if (has_product())
        answer = (request_.has_change() ? applied_to_change : applied_to_weights)(answer, vector_);
    } else if (const ByCells by{protocol_, *cells_, per_conductivity(),
                                is_judged() || !request_.values_only()};
               has_product()) {
      answer = request_.has_change() ? solution.jacobian_times(by, vector_)
                                     : solution.times_jacobian(by, vector_);
    } else {
      const JacobianView jacobian = solution.jacobian_in(storage_in(field), by);
      return is_judged() ? relative_error(jacobian) : 0;
    }
    field = write_field(answer);
    return relative_error(answer);
  }

  const Call& call_;
  const v1::SensitivityRequest& request_;
  const Experiment& experiment_;
  const Protocol& protocol_;
  std::shared_ptr<const Sites> sites_;
  std::vector<double> curve_parameters_;
  std::shared_ptr<const Partition> given_cells_;
  const Partition* cells_ = nullptr;
  ComplexVector vector_;
};

}  // namespace

v1::SensitivityResponse handle(const Call& call, const v1::SensitivityRequest& request) {
  Experiment experiment(call, request.experiment(), request.start_training());
  const Derivatives derivatives(call, request, experiment);
  const Key<KeptJacobian> key(experiment.key(), content_hash(request.SerializeAsString()));
  const auto kept = call.cache.find(key);
  if (kept && kept->response) return *kept->response;

  v1::SensitivityResponse response;
  EitQuery query{.read = [&](const ForwardSolution& solution) {
    return derivatives.read(solution, response);
  }};
  if (request.has_inclusion()) {
    query.solve = [&](double aim) {
      return experiment.model().solve_for_outlines(experiment.medium(), aim);
    };
  }
  experiment.answer(query);
  response.set_operator_name(experiment.operator_name());
  response.set_engine(experiment.engine());
  if (request.labels())
    *response.mutable_labels() =
        write_columns(experiment.protocol().labels(experiment.first_electrode()));
  call.cache.put(key, {kept ? std::optional(response) : std::nullopt});
  return response;
}

}  // namespace dtn::server
