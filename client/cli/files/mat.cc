#include "client/cli/files/mat.h"

#include <absl/cleanup/cleanup.h>
#include <matio.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <fstream>
#include <map>
#include <memory>
#include <numeric>

#include "client/cli/failure.h"
#include "client/cli/files/file.h"

namespace dtn::cli {
namespace {

constexpr Index kMostMatValues = (Index{1} << 28) - 1024;

constexpr std::streamoff kHeaderBytes = 128;
constexpr std::size_t kMaxStructs = 1024;
constexpr std::size_t kMaxNumbers = std::size_t{1} << 26;

using File = std::unique_ptr<mat_t, int (*)(mat_t*)>;
using Variable = std::unique_ptr<matvar_t, void (*)(matvar_t*)>;

// The library reads the missing end of a version 5 file as zeros, so each variable's stated length
// is checked.
void require_whole(const std::string& path) {
  std::ifstream file(path, std::ios::binary | std::ios::ate);
  const std::streamoff size = file.tellg();
  std::array<char, 2> order{};
  file.seekg(kHeaderBytes - 2).read(order.data(), order.size());
  std::streamoff position = kHeaderBytes;
  for (std::array<char, 4> length{}; file.seekg(position + 4).read(length.data(), length.size());) {
    if (order[0] == 'M') std::ranges::reverse(length);
    position += 8 + std::streamoff{std::bit_cast<std::uint32_t>(length)};
  }
  if (position != size) throw Failure("{} is cut short or damaged", path);
}

// Nor does a failure to decompress reach its caller in any other way than this.
thread_local bool library_complained = false;
void note_complaint(int level, char* /*message*/) {
  library_complained |= level <= MATIO_LOG_LEVEL_CRITICAL;
}

File open(const std::string& path) {
  Mat_LogInitFunc("dtn", note_complaint);
  if (access(path.c_str(), R_OK) != 0)
    throw Failure("cannot read {}: {}", path, std::strerror(errno));
  File file(Mat_Open(path.c_str(), MAT_ACC_RDONLY), Mat_Close);
  if (!file)
    throw Failure("{} is not a MAT file of version 5 or 7.3; in Octave, save it with -v7", path);
  if (Mat_GetVersion(file.get()) == MAT_FT_MAT5) require_whole(path);
  return file;
}

bool is_numeric(const matvar_t& variable) {
  return variable.class_type >= MAT_C_SPARSE && variable.class_type <= MAT_C_UINT64;
}

std::size_t count_of(const matvar_t& variable) {
  double count = 1;
  for (int k = 0; k < variable.rank; ++k) count *= static_cast<double>(variable.dims[k]);
  return static_cast<std::size_t>(std::min(count, 2.0 * kMaxNumbers));
}

// Calls `visit` with the variable, or with each field of a struct or a short array of them, and so
// on down.
void walk(matvar_t* variable, const std::string& name,
          const std::function<void(const std::string&, const matvar_t&)>& visit) {
  if (variable == nullptr) return;
  if (is_numeric(*variable)) visit(name, *variable);
  const std::size_t count = count_of(*variable);
  if (variable->class_type != MAT_C_STRUCT || count > kMaxStructs) return;
  for (std::size_t index = 0; index < count; ++index) {
    const std::string owner = count == 1 ? name : fmt::format("{}({})", name, index + 1);
    for (unsigned k = 0; k < Mat_VarGetNumberOfFields(variable); ++k) {
      walk(Mat_VarGetStructFieldByIndex(variable, k, index),
           owner + '.' + Mat_VarGetStructFieldnames(variable)[k], visit);
    }
  }
}

template <typename Number>
Eigen::VectorXd widened(const void* data, Index count) {
  return Eigen::Map<const Eigen::Matrix<Number, Eigen::Dynamic, 1>>(
             static_cast<const Number*>(data), count)
      .template cast<double>();
}

Eigen::VectorXd numbers_at(const void* data, matio_types type, Index count) {
  static const std::map<matio_types, Eigen::VectorXd (*)(const void*, Index)> readers{
      {MAT_T_DOUBLE, widened<double>},      {MAT_T_SINGLE, widened<float>},
      {MAT_T_INT8, widened<std::int8_t>},   {MAT_T_UINT8, widened<std::uint8_t>},
      {MAT_T_INT16, widened<std::int16_t>}, {MAT_T_UINT16, widened<std::uint16_t>},
      {MAT_T_INT32, widened<std::int32_t>}, {MAT_T_UINT32, widened<std::uint32_t>},
      {MAT_T_INT64, widened<std::int64_t>}, {MAT_T_UINT64, widened<std::uint64_t>}};
  if (!readers.contains(type) || (data == nullptr && count > 0))
    throw Failure("a MAT variable is damaged");
  return readers.at(type)(data, count);
}

Index layers_of(const matvar_t& variable) {
  return variable.rank == 3 ? static_cast<Index>(variable.dims[0]) : 1;
}

// `values` is one part of the variable's numbers, real or imaginary.
Matrix matrix_of(const matvar_t& variable, const void* values) {
  const auto rows = static_cast<Index>(variable.dims[variable.rank - 2]);
  const auto cols = static_cast<Index>(variable.dims[variable.rank - 1]);
  if (variable.class_type != MAT_C_SPARSE) {
    const Index layers = layers_of(variable);
    return formats::from_column_major(
        numbers_at(values, variable.data_type, layers * rows * cols).data(), layers, rows, cols);
  }
  const auto& sparse = *static_cast<const mat_sparse_t*>(variable.data);
  const Eigen::VectorXd entries = numbers_at(values, variable.data_type, sparse.ndata);
  Matrix dense = Matrix::Zero(rows, cols);
  for (Index j = 0; j < cols && j + 1 < sparse.njc; ++j) {
    for (auto k = sparse.jc[j];
         k < std::min({sparse.jc[j + 1], sparse.ndata, sparse.nir}) && sparse.ir[k] < rows; ++k) {
      dense(sparse.ir[k], j) = entries[k];
    }
  }
  return dense;
}

void require_usable(const std::string& label, const matvar_t& variable) {
  if (count_of(variable) > kMaxNumbers)
    throw Failure("{} has more than the limit of {} numbers", label, kMaxNumbers);
  if (variable.rank != 2 && variable.rank != 3)
    throw Failure("{} has {} dimensions; it may have two at most, or three for voxels", label,
                  variable.rank);
}

Table table_of(const std::string& label, const matvar_t& variable) {
  if (variable.data == nullptr) return {.path = label};
  const void* values = variable.class_type == MAT_C_SPARSE
                           ? static_cast<const mat_sparse_t*>(variable.data)->data
                           : variable.data;
  if (variable.isComplex == 0) return {.path = label, .numbers = matrix_of(variable, values)};
  const auto& parts = *static_cast<const mat_complex_split_t*>(values);
  return {.path = label,
          .numbers = matrix_of(variable, parts.Re),
          .imag = matrix_of(variable, parts.Im)};
}

// The last index runs fastest in ours, and the first in MATLAB's.
std::vector<double> reordered(const Matrix& numbers, std::span<const Index> shape) {
  std::vector<double> result(numbers.size());
  for (Index k = 0; k < numbers.size(); ++k) {
    Index slot = 0;
    for (Index rest = k, axis = std::ssize(shape); axis-- > 0; rest /= shape[axis])
      slot = slot * shape[axis] + rest % shape[axis];
    result[slot] = numbers.data()[k];
  }
  return result;
}

Matrix gathered(const Output::Array& array, Matrix Rows::* part) {
  const Index size =
      std::reduce(array.shape.begin(), array.shape.end(), Index{1}, std::multiplies());
  if (size * (array.is_complex() ? 2 : 1) > kMostMatValues)
    throw Failure("the MAT format cannot hold the {} numbers of {}; write .npy", size, array.name);
  Matrix all(1, part == &Rows::real || array.is_complex() ? size : 0);
  for (Index filled = 0, k = 0; filled < all.size(); ++k) {
    const Matrix block = array.block(k).*part;
    filled = std::copy_n(block.data(), block.size(), all.data() + filled) - all.data();
  }
  return all;
}

}  // namespace

std::vector<std::string> mat_variables(const std::string& path) {
  const File file = open(path);
  std::vector<std::string> names;
  while (const Variable variable{Mat_VarReadNextInfo(file.get()), Mat_VarFree}) {
    if (variable->name == nullptr) continue;
    walk(variable.get(), variable->name,
         [&](const std::string& name, const matvar_t& /*found*/) { names.push_back(name); });
  }
  return names;
}

Table read_mat(const std::string& path, const std::string& name) {
  const File file = open(path);
  const std::string label = path + ':' + name;
  const std::string root = name.substr(0, name.find_first_of(".("));
  const Variable outline(Mat_VarReadInfo(file.get(), root.c_str()), Mat_VarFree);
  walk(outline.get(), root, [&](const std::string& found, const matvar_t& variable) {
    if (found == name) require_usable(label, variable);
  });
  library_complained = false;
  const Variable whole(Mat_VarRead(file.get(), root.c_str()), Mat_VarFree);
  if (!whole || library_complained) throw Failure("{} is cut short or damaged", label);
  Table table{.path = label};
  walk(whole.get(), root, [&](const std::string& found, const matvar_t& variable) {
    if (found == name) {
      table = table_of(label, variable);
      table.layers = layers_of(variable);
    }
  });
  return table;
}

// The library writes only to a path, so it gets that of a file in memory.
void write_mat(std::span<const Output::Array> arrays, std::ostream& to) {
  const int memory = memfd_create("dtn", MFD_CLOEXEC);
  const absl::Cleanup release = [memory] { close(memory); };
  const std::string path = fmt::format("/proc/self/fd/{}", memory);
  File file(Mat_CreateVer(path.c_str(), nullptr, MAT_FT_MAT5), Mat_Close);
  for (const Output::Array& array : arrays) {
    std::vector<std::size_t> dims(array.shape.begin(), array.shape.end());
    dims.resize(std::max<std::size_t>(dims.size(), 2), 1);
    std::vector<double> real = reordered(gathered(array, &Rows::real), array.shape);
    std::vector<double> imag = reordered(gathered(array, &Rows::imag), array.shape);
    mat_complex_split_t parts{real.data(), imag.data()};
    const Variable variable(
        Mat_VarCreate(array.name.c_str(), MAT_C_DOUBLE, MAT_T_DOUBLE, static_cast<int>(dims.size()),
                      dims.data(), imag.empty() ? static_cast<void*>(real.data()) : &parts,
                      imag.empty() ? 0 : MAT_F_COMPLEX),
        Mat_VarFree);
    if (!file || !variable || Mat_VarWrite(file.get(), variable.get(), MAT_COMPRESSION_NONE) != 0) {
      throw Failure("cannot write {} in the MAT format", array.name);
    }
  }
  file.reset();
  to << std::ifstream(path, std::ios::binary).rdbuf();
}

}  // namespace dtn::cli
