#include "core/cells/space.h"

#include <bit>
#include <unordered_map>

#include "core/checkpoint.h"
#include "core/error.h"
#include "core/machine.h"
#include "core/numerics/ordering.h"

namespace dtn {
namespace {

// Numbers some of each cell's functions, so that those which cells share get one number.
class Numbering {
 public:
  Numbering(const FittedMesh& mesh, std::span<const Polynomials::Function> functions, int first)
      : mesh_(mesh), functions_(functions), count_(first) {
    for (const auto& function : functions) ordinals_.push_back(counts_.at(function.corners)++);
    shared_.reserve(2 * mesh.cells.size());
  }

  int count() const { return count_; }

  void add(int cell, Lists& lists) {
    std::array<int, 16> firsts{};
    for (std::size_t i = 0; i < functions_.size(); ++i) {
      const unsigned corners = functions_[i].corners;
      if (ordinals_[i] == 0) firsts.at(corners) = first_number(cell, corners);
      lists.push(firsts.at(corners) + ordinals_[i]);
    }
    lists.close();
  }

 private:
  int first_number(int cell, unsigned corners) {
    const std::span<const int> vertices = mesh_.corners(cell);
    if (std::has_single_bit(corners)) return vertices[std::countr_zero(corners)];
    if (std::popcount(corners) <= mesh_.dimension) {
      std::uint64_t key = 0;
      for (unsigned left = corners; left != 0; left &= left - 1)
        key = key << 21 | static_cast<unsigned>(vertices[std::countr_zero(left)] + 1);
      const auto [entry, added] = shared_.try_emplace(key, count_);
      if (!added) return entry->second;
    }
    return std::exchange(count_, count_ + counts_.at(corners));
  }

  const FittedMesh& mesh_;
  std::span<const Polynomials::Function> functions_;
  int count_;
  std::array<int, 16> counts_{};
  std::vector<int> ordinals_;
  std::unordered_map<std::uint64_t, int> shared_;
};

}  // namespace

Space::Space(FittedMesh mesh, const Polynomials& polynomials, std::vector<Tie> ties, int ports)
    : mesh_(std::move(mesh)), polynomials_(polynomials), ties_(std::move(ties)), ports_(ports) {
  const std::vector<int> groups = number_functions();
  for (const Tie& tie : ties_) {
    elements_.push(std::vector(unknowns(tie.cell).begin(), unknowns(tie.cell).end()));
    for (int k = 0; k < tie.shapes.cols(); ++k) elements_.push(size_ + tie.first_port + k);
    elements_.close();
  }
  checkpoint();
  plan_.emplace(elements_, groups, ports);
  require_room(true);
  unit_stiffness_ = std::make_shared<Stiffness>(mesh_, polynomials);
}

// A function goes with the first of its vertices to be eliminated, which adds no fill.
std::vector<int> Space::number_functions() {
  const auto vertices = static_cast<int>(mesh_.vertices.size());
  const std::span functions(polynomials_.functions);
  Numbering unknowns(mesh_, functions.first(polynomials_.size), vertices);
  Numbering tests(mesh_, functions.subspan(polynomials_.size), 0);
  Lists cliques;
  for (int cell = 0; cell < mesh_.size(); ++cell) {
    checkpoint();
    unknowns.add(cell, elements_);
    tests.add(cell, tests_);
    cliques.push(mesh_.corners(cell));
    cliques.close();
  }
  size_ = unknowns.count();
  test_count_ = tests.count();

  const std::vector<int> ranks =
      (mesh_.dimension == 2 ? ranks_by_degree : ranks_by_dissection)(cliques, vertices);
  std::vector<int> groups(size_, vertices);
  for (int cell = 0; cell < mesh_.size(); ++cell) {
    for (Index i = 0; const int unknown : elements_[cell]) {
      for (unsigned left = functions[i++].corners; left != 0; left &= left - 1)
        groups[unknown] = std::min(groups[unknown], ranks[cliques[cell][std::countr_zero(left)]]);
    }
  }
  return groups;
}

const BoxTree& Space::tree() const {
  std::call_once(has_tree_, [&] {
    std::vector<Bounds> boxes(mesh_.size());
    for (int cell = 0; cell < mesh_.size(); ++cell) boxes[cell] = mesh_.shape(cell).bounds();
    tree_ = BoxTree(boxes);
  });
  return tree_;
}

Vector Space::port_sizes() const {
  const Index n = polynomials_.size;
  Vector sizes = Vector::Zero(ports_);
  for (const auto& [cell, first_port, mass, shapes, surplus] : ties_) {
    sizes.segment(first_port, shapes.cols()) +=
        mass.topLeftCorner(n, n).lazyProduct(shapes).cwiseProduct(shapes).colwise().sum();
  }
  return sizes;
}

double Space::bytes_to_solve(bool is_real) const {
  const Index fields = padded(ports_) * (size_ + Index{2} * test_count_);
  return static_cast<double>(bytes() + (plan().entries() + fields) * (is_real ? 8 : 16));
}

double most_to_solve() { return std::min(6 * kGiB, static_cast<double>(machine().memory) / 2); }

void Space::require_room(bool is_real) const {
  if (bytes_to_solve(is_real) <= most_to_solve()) return;
  throw Error(
      Fault::kLimit,
      "{} unknowns for each of {} patterns would take {:.1f} GiB, and the limit is {:.2g}; use "
      "fewer pixels, elements or electrodes{}",
      size_, ports_, bytes_to_solve(is_real) / kGiB, most_to_solve() / kGiB,
      mesh_.dimension == 3 && polynomials_.degree > 2 ? ", or the tolerance 0.01" : "");
}

std::size_t Space::bytes() const {
  std::size_t total = mesh_.bytes() + elements_.bytes() + tests_.bytes() + plan_->bytes() +
                      Stiffness::bytes_for(mesh_, polynomials_) + 2 * sizeof(Bounds) * mesh_.size();
  for (const Tie& tie : ties_) total += bytes_of(tie.mass) + bytes_of(tie.shapes);
  return total;
}

}  // namespace dtn
