#include "client/cli/files/frames.h"

#include <algorithm>

#include "client/cli/failure.h"
#include "client/cli/files/measurements.h"

namespace dtn::cli {
namespace {

using Eigen::ArrayXd;

template <typename Change>
void change_all(Recording& recording, const Change& change) {
  for (Matrix* numbers : {&recording.real, &recording.imag, &recording.currents}) {
    if (numbers->size() > 0) *numbers = Matrix(change(*numbers));
  }
}

void transpose(Recording& recording) {
  change_all(recording, [](const Matrix& numbers) { return numbers.transpose(); });
}

// Whether these are plainly an index or times. Where pandas numbers both ways, the corner is empty.
bool counts_up(ArrayXd numbers) {
  constexpr Index kBeyondChance = 8;
  if (numbers.size() > 1 && std::isnan(numbers[0]))
    numbers = numbers.tail(numbers.size() - 1).eval();
  const Index steps = numbers.size() - 1;
  const bool whole = steps > 0 && (numbers == numbers.round()).all();
  return (numbers.tail(steps) > numbers.head(steps)).all() &&
         (steps >= kBeyondChance || numbers[0] == 0 || whole);
}

void drop_counting_columns(Recording& recording, const FrameShape& shape) {
  const Matrix& real = recording.real;
  Index count = 0;
  for (Index rest = real.cols(); rest > 1 && rest != shape.size() && rest != shape.padded_size() &&
                                 counts_up(real.col(count));
       --rest)
    ++count;
  change_all(recording,
             [&](const Matrix& numbers) { return numbers.rightCols(numbers.cols() - count); });
}

bool has_padded_rows(const Matrix& real, const FrameShape& shape) {
  return real.cols() == shape.padded_size() &&
         (real.array().abs() > 0).colwise().any().count() <= shape.size();
}

// Turns the recording so that it runs frame by frame and drive by drive. Returns a frame's length,
// or 0 if it fits in no way.
Index orient(Recording& recording, const FrameShape& shape, bool drives_in_columns) {
  const Matrix& real = recording.real;
  const auto turned = [&](Index length) {
    transpose(recording);
    return length;
  };
  const Index size = shape.size();
  const Index padded = shape.padded_size();
  if (has_padded_rows(real, shape)) return padded;
  if (has_padded_rows(real.transpose(), shape)) return turned(padded);
  if (real.cols() == size) return size;
  if (real.rows() == size) return turned(size);
  if (real.rows() == shape.measures && real.cols() == shape.drives &&
      (shape.drives != shape.measures || drives_in_columns))
    return turned(size);
  if (real.size() == size) return size;
  if (real.cols() == padded || (real.cols() == shape.electrodes && real.rows() == real.cols()))
    return padded;
  return real.rows() == padded ? turned(padded) : 0;
}

// Two frames of one body rise and fall together, as errors, currents and times do not.
bool are_alike(const ArrayXd& one, const ArrayXd& other) {
  constexpr double kMostDifference = 0.75;
  constexpr double kFlat = 0.05;
  const auto shared = (one.isFinite() && other.isFinite()).eval();
  if (!shared.any()) return true;
  const auto length = [&](const ArrayXd& values) {
    return shared.select(values, 0).matrix().norm();
  };
  const auto swing = [&](const ArrayXd& values) {
    return length(values - shared.select(values, 0).sum() / static_cast<double>(shared.count()));
  };
  return swing(one - other) <=
         std::max({kMostDifference * swing(one), kMostDifference * swing(other),
                   kFlat * length(one), kFlat * length(other)});
}

// Columns of another kind stand at the ends, and in between a stray frame spoils only its own
// image.
void require_alike(const Recording& frames, bool all, const std::string& path) {
  const auto frame = [&](Index k) -> ArrayXd {
    if (frames.currents.size() == 0) return frames.real.row(k);
    return frames.real.row(k).cwiseQuotient(frames.currents.row(k));
  };
  const Index last = frames.real.rows() - 1;
  for (Index k = 0; k <= last; k += all ? 1 : std::max<Index>(last, 1)) {
    if (are_alike(frame(k), frame(last / 2))) continue;
    throw Failure(
        "{}: of its {} rows or columns of values, number {} is too unlike number {} for both to be "
        "frames of one body; remove whatever is no frame, or name it in a header, as error, "
        "current, "
        "index or time",
        path, last + 1, k + 1, last / 2 + 1);
  }
}

}  // namespace

Recording read_frames(const std::string& argument, const FrameShape& shape, const v1::Units& units,
                      bool averaged) {
  const Table table = read_frame_table(argument);
  Recording recording = recording_in(table, units);
  const Index rows = recording.real.rows();
  const Index cols = recording.real.cols();
  for (int side = 0; side < 2; ++side) {
    drop_counting_columns(recording, shape);
    transpose(recording);
  }
  const Index length =
      recording.real.size() == 0 ? 0 : orient(recording, shape, has_public_name(table));
  if (length == 0) {
    throw Failure(
        "{} has {} rows and {} columns of values, but a frame of this protocol has {} values",
        table.path, rows, cols, shape.size());
  }
  change_all(recording, [&](const Matrix& numbers) {
    return Matrix::Map(numbers.data(), numbers.size() / length, length);
  });
  require_alike(recording, averaged, table.path);
  return recording;
}

}  // namespace dtn::cli
