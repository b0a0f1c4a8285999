#include "core/eit/protocol.h"

#include <map>

#include "core/error.h"

namespace dtn {
namespace {

// Relative to the currents' magnitudes. Patterns that were written with four or five digits pass.
constexpr double kBalance = 1e-4;

void require_size(Index count) {
  if (count > kMaxMeasurements)
    throw Error(Fault::kLimit, "the protocol has {} measurements; the limit is {}", count,
                kMaxMeasurements);
}

void require_columns(const Matrix& columns, std::string_view noun, Index electrodes) {
  if (columns.rows() != electrodes) {
    throw Error(Fault::kData, "each {} has {} entries, but there are {} electrodes", noun,
                columns.rows(), electrodes);
  }
  for (Index k = 0; k < columns.cols(); ++k) {
    if (!(columns.col(k).array().abs() < 1e100).all())
      throw Error(Fault::kData, "{} {} has an entry that is not finite", noun, k + 1);
  }
}

// Collects distinct pairs of electrodes as columns with a weight at the first and its negative at
// the second.
class Pairs {
 public:
  Index add(int plus, int minus, double weight = 1) {
    return known_.try_emplace({plus, minus, weight}, std::ssize(known_)).first->second;
  }

  Matrix columns(int electrodes) const {
    Matrix result = Matrix::Zero(electrodes, std::ssize(known_));
    for (const auto& [pair, column] : known_) {
      const auto& [plus, minus, weight] = pair;
      result(plus, column) = weight;
      result(minus, column) = -weight;
    }
    return result;
  }

 private:
  std::map<std::tuple<int, int, double>, Index> known_;
};

// The electrodes with a positive and with a negative entry, where there is only one.
Eigen::Vector2d poles_of(const Vector& column, int first) {
  Eigen::Vector2d poles(kNaN, kNaN);
  if ((column.array() != 0).count() > 2) return poles;
  for (Index l = 0; l < column.size(); ++l) {
    if (column[l] != 0) poles[column[l] > 0 ? 0 : 1] = static_cast<double>(first + l);
  }
  return poles;
}

template <typename Table>
auto pick(const Protocol& protocol, const Table& by_drive, const Matrix& measures) {
  Eigen::Matrix<typename Table::Scalar, Eigen::Dynamic, 1> result(protocol.size());
  for (Index i = 0; const auto& [drive, measure] : protocol.readings) {
    result[i++] = measures.col(measure).cwiseProduct(by_drive.col(drive)).sum();
  }
  return result;
}

bool is_blank(Complex value) { return !(std::abs(value) > 0); }

// The readings that measure on an electrode of the pair that they drive.
std::vector<Index> driven_readings(const Protocol& protocol) {
  std::vector<Index> driven;
  for (Index i = 0; i < protocol.size(); ++i) {
    const auto carries = protocol.drives.col(protocol.readings[i].drive).array() != 0;
    const auto measured = protocol.measures.col(protocol.readings[i].measure).array() != 0;
    if (carries.count() == 2 && (carries && measured).any()) driven.push_back(i);
  }
  return driven;
}

}  // namespace

Protocol Protocol::of_matrices(Matrix drives, Matrix measures, Index electrodes) {
  if (measures.size() == 0) measures = Matrix::Identity(electrodes, electrodes);
  require_columns(drives, "current pattern", electrodes);
  require_columns(measures, "measurement pattern", electrodes);
  require_size(drives.cols() * measures.cols());
  Protocol protocol{.drives = std::move(drives), .measures = std::move(measures)};
  for (Index k = 0; k < protocol.drives.cols(); ++k) {
    const auto currents = protocol.drives.col(k);
    if (std::abs(currents.sum()) > kBalance * currents.lpNorm<1>()) {
      throw Error(Fault::kData, "the currents of pattern {} sum to {:.6g}; they must sum to zero",
                  k + 1, currents.sum());
    }
    for (Index j = 0; j < protocol.measures.cols(); ++j) protocol.readings.push_back({k, j});
  }
  return protocol;
}

Protocol Protocol::of_pairs(const PairScan& scan, int electrodes) {
  require_range("the step between driven electrodes", scan.drive_step, 1, electrodes - 1);
  require_range("the step between measuring electrodes", scan.measure_step, 1, electrodes - 1);
  std::vector<double> numbers;
  std::vector<Index> places;
  for (int k = 0; k < electrodes; ++k) {
    const int sink = (k + scan.drive_step) % electrodes;
    for (int offset = 0; offset < electrodes; ++offset) {
      const int j = (offset + (scan.rotate ? k : 0)) % electrodes;
      const int plus = (j + scan.measure_step) % electrodes;
      if (!scan.keep_driven && (j == k || j == sink || plus == k || plus == sink)) continue;
      places.push_back(k * electrodes + offset);
      for (const int number :
           scan.reversed ? std::array{sink, k, j, plus} : std::array{k, sink, plus, j})
        numbers.push_back(number);
    }
  }
  if (numbers.empty())
    throw Error(Fault::kOptions,
                "with {} electrodes, every measurement of this protocol is on a driven one; keep "
                "those, or give currents",
                electrodes);
  Protocol protocol = of_quadruples(Matrix::Map(numbers.data(), 4, std::ssize(places)),
                                    scan.current, 0, electrodes);
  protocol.padded_places = std::move(places);
  return protocol;
}

Protocol Protocol::trigonometric(double current, int electrodes) {
  const Eigen::ArrayXd angles =
      Eigen::ArrayXd::LinSpaced(electrodes, 0, 2 * kPi * (electrodes - 1) / electrodes);
  Matrix drives(electrodes, electrodes - 1);
  const int cosines = electrodes / 2;
  for (int k = 1; k < electrodes; ++k) {
    drives.col(k - 1) =
        k <= cosines ? Vector((k * angles).cos()) : Vector(((k - cosines) * angles).sin());
  }
  return of_matrices(current * (drives.array().abs() < 1e-12).select(0, drives), {}, electrodes);
}

Protocol Protocol::of_quadruples(const Matrix& quadruples, double current, int first,
                                 int electrodes) {
  if (quadruples.rows() != 4 && quadruples.rows() != 5) {
    throw Error(Fault::kData,
                "a measurement has {} numbers; it needs four: source, sink, plus and minus, and "
                "may add its current",
                quadruples.rows());
  }
  require_size(quadruples.cols());
  require_range("the current", current, -1e100, 1e100);
  Protocol protocol;
  Pairs drives;
  Pairs measures;
  for (Index i = 0; i < quadruples.cols(); ++i) {
    std::array<int, 4> at{};
    for (int k = 0; k < 4; ++k) {
      const double number = quadruples(k, i);
      if (!(number >= first && number < first + electrodes && number == std::floor(number))) {
        throw Error(Fault::kData,
                    "measurement {} names electrode {}, but they are numbered from {} to {}", i + 1,
                    number, first, first + electrodes - 1);
      }
      at[k] = static_cast<int>(number) - first;
    }
    if (at[0] == at[1] || at[2] == at[3])
      throw Error(Fault::kData, "measurement {} pairs an electrode with itself", i + 1);
    const double own_current = quadruples.rows() == 5 ? quadruples(4, i) : 1;
    require_range("a measurement's current", own_current, -1e100, 1e100);
    protocol.readings.push_back(
        {drives.add(at[0], at[1], own_current), measures.add(at[2], at[3])});
  }
  protocol.drives = current * drives.columns(electrodes);
  protocol.measures = measures.columns(electrodes);
  return protocol;
}

void Protocol::ground(const Vector& electrode_sizes) {
  std::map<std::pair<Index, std::vector<Index>>, Index> known;
  std::vector<double> grounded;
  ground_gains.resize(size());
  for (Index i = 0; auto& [drive, measure] : readings) {
    std::vector<Index> infinite;
    for (Index l = 0; l < drives.rows(); ++l) {
      if (electrode_sizes[l] == 0 && drives(l, drive) != 0) infinite.push_back(l);
    }
    Vector column = measures.col(measure);
    ground_gains[i++] = std::abs(column.sum()) > kBalance * column.lpNorm<1>() ? column.sum() : 0;
    if (!column(infinite).isZero(0)) {
      infinite = {-1};
      column.setConstant(kNaN);
    } else if (column.sum() == 0) {
      infinite.clear();
    } else {
      column.array() -= column.sum() / static_cast<double>(column.size() - std::ssize(infinite));
      column(infinite).setZero();
    }
    const auto [entry, added] = known.try_emplace({measure, infinite}, std::ssize(known));
    if (added) grounded.insert(grounded.end(), column.begin(), column.end());
    measure = entry->second;
  }
  measures = Matrix::Map(grounded.data(), drives.rows(), std::ssize(known));
}

bool Protocol::depends_on(Index reading, Index electrode) const {
  const auto currents = drives.col(readings[reading].drive);
  return measures(electrode, readings[reading].measure) != 0 ||
         (currents[electrode] != 0 && (currents.array() != 0).count() <= 2);
}

Protocol Protocol::subset(std::span<const Index> kept) const {
  Protocol result{.drives = drives, .measures = measures, .ground_gains = ground_gains(kept)};
  for (const Index i : kept) result.readings.push_back(readings[i]);
  return result;
}

ComplexMatrix Protocol::without_padding(ComplexMatrix frames) const {
  if (frames.rows() == size() && (frames.array() == Complex(0)).any()) {
    auto driven = frames(driven_readings(*this), Eigen::all);
    if (driven.unaryExpr(&is_blank).all()) driven.setConstant(kNaN);
  }
  if (frames.rows() == size() || frames.rows() != drives.rows() * drives.rows()) return frames;
  std::vector<Index> filled;
  for (Index i = 0; i < frames.rows(); ++i) {
    if (!frames.row(i).unaryExpr(&is_blank).all()) filled.push_back(i);
  }
  // Where the padding of a list of measurements lies, only the frames can tell.
  if (padded_places.empty())
    return std::ssize(filled) == size() ? frames(filled, Eigen::all) : frames;
  for (const Index i : filled) {
    if (std::ranges::binary_search(padded_places, i)) continue;
    throw Error(
        Fault::kData,
        "in a frame of {} values this protocol has value {} on a driven electrode, but it is "
        "neither zero nor NaN; check the protocol's order, with and without --rotate, or keep the "
        "driven measurements",
        frames.rows(), i + 1);
  }
  return frames(padded_places, Eigen::all);
}

ComplexVector Protocol::without_grounds(ComplexVector values) const {
  if (ground_gains.isZero(0)) return values;
  ComplexVector sums = ComplexVector::Zero(drives.cols());
  Vector norms = Vector::Zero(drives.cols());
  for (Index i = 0; i < size(); ++i) {
    sums[readings[i].drive] += ground_gains[i] * values[i];
    norms[readings[i].drive] += ground_gains[i] * ground_gains[i];
  }
  for (Index i = 0; i < size(); ++i) {
    if (ground_gains[i] != 0)
      values[i] -= ground_gains[i] * sums[readings[i].drive] / norms[readings[i].drive];
  }
  return values;
}

ComplexVector Protocol::read(const ComplexView& form) const {
  ComplexVector result = pick(*this, product(form.real(), drives), measures);
  if (!is_real(form)) result.imag() = pick(*this, product(form.imag(), drives), measures);
  return result;
}

Vector Protocol::read_errors(const MatrixView& errors) const {
  return pick(*this, product(errors, drives.cwiseAbs()), measures.cwiseAbs());
}

Matrix Protocol::labels(int first) const {
  Matrix result(6, size());
  for (Index i = 0; const auto& [drive, measure] : readings) {
    result.col(i++) << static_cast<double>(drive + 1), poles_of(drives.col(drive), first),
        poles_of(measures.col(measure), first), drives.col(drive).maxCoeff();
  }
  return result;
}

}  // namespace dtn
