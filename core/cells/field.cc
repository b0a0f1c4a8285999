#include "core/cells/field.h"

#include "core/cells/overlaps.h"
#include "core/checkpoint.h"

namespace dtn {
namespace {

// From a test function's coefficient to the largest error of a value, and from its mean slope to
// the largest error of a slope.
constexpr double kValuePeak = 0.3;
constexpr double kSlopePeak = 1.6;

template <typename Scalar>
class FieldReader {
 public:
  FieldReader(const Approximation& approximation, const Fields<Scalar>& fields,
              const Matrix& patterns)
      : space_(*approximation.space),
        fields_(fields),
        patterns_(patterns),
        allowance_(approximation.allowance) {}

  // `direction` is null for the value. The errors are the local ones alone.
  std::pair<ComplexVector, Vector> at(int cell, const Barycentric& where,
                                      const Position* direction) const {
    const Polynomials& polynomials = space_.polynomials();
    const CellShape shape = space_.mesh().shape(cell);
    Vector weights = polynomials.values(where, polynomials.size);
    Vector peaks = Vector::Constant(polynomials.tests(), kValuePeak);
    if (direction != nullptr) {
      const Position along = shape.jacobian(where).inverse() * *direction;
      weights = polynomials.slopes(where)
                    .topRows(polynomials.size)
                    .lazyProduct(along.head(shape.dimension));
      // Any vertex may be a singularity.
      const double nearness = 1 / std::sqrt(std::max(1 - where.maxCoeff(), 0.02));
      peaks = kSlopePeak * nearness *
              (space_.unit_stiffness()->of(cell).segment(polynomials.own_energies(), peaks.size()) /
               shape.measure(shape.center()))
                  .cwiseSqrt();
    }
    const auto all = Eigen::seqN(0, patterns_.rows());
    const Eigen::VectorX<Scalar> units =
        fields_.values.view()(all, space_.unknowns(cell)).lazyProduct(weights);
    const Dense<Scalar> residuals = fields_.residuals.view()(all, space_.tests(cell));
    peaks.array() *= allowance_ / fields_.test_roots(space_.tests(cell)).array();
    return {patterns_.transpose().lazyProduct(units),
            patterns_.transpose().lazyProduct(residuals).cwiseAbs().eval().lazyProduct(peaks)};
  }

 private:
  const Space& space_;
  const Fields<Scalar>& fields_;
  const Matrix& patterns_;
  double allowance_;
};

}  // namespace

// Errors from afar vary over the distance from the boundary.
std::pair<ComplexMatrix, Matrix> read_field(const Approximation& approximation,
                                            const FieldQuery& query) {
  const Overlaps overlaps(*approximation.space);
  ComplexMatrix values(query.points.size(), query.patterns.cols());
  Matrix errors(values.rows(), values.cols());
  const auto read = [&](const auto& fields) {
    const FieldReader reader(approximation, fields, query.patterns);
    for (Index i = 0; i < values.rows(); ++i) {
      checkpoint();
      const Position& point = query.points[i];
      const auto [cell, where] =
          overlaps.locate(point, query.inclusion_at ? query.inclusion_at(point) : -1);
      const auto [own, local] =
          reader.at(cell, where, query.directions.empty() ? nullptr : &query.directions[i]);
      const double reach =
          query.directions.empty()
              ? 1
              : std::abs(query.body.height_above(point)) +
                    approximation.space->mesh().shape(cell).bounds().diagonal().norm();
      values.row(i) = own;
      errors.row(i) = local + query.remote_errors / reach;
    }
  };
  std::visit(read, approximation.fields);
  return {std::move(values), std::move(errors)};
}

}  // namespace dtn
