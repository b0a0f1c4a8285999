#include "core/eit/order.h"

#include <set>

#include "core/error.h"

namespace dtn {
namespace {

// Below this, other orders differ by no more than the model's own error may.
constexpr double kSureMisfit = 0.005;
// Another order is far better if it leaves less than this share of the misfit. A wrong one leaves
// real frames 0.79 of it or more.
constexpr double kFarBetter = 0.7;
// Organs that the model lacks can favour another numbering by more than that.
constexpr double kFarBetterNumbering = 0.33;
// An order is named in place of a more usual one only for this share of its misfit.
constexpr double kClearlyBetter = 0.85;
constexpr int kLongestStep = 16;

struct Explanation {
  double misfit = 1;
  bool negated = false;
  std::string order;  // How it differs from the protocol.
};

// To first order, readings are linear in the resistivity and in the contact impedances.
Explanation explain(const OrderCheck& check, const ComplexVector& frame, std::string order = "") {
  const Measurements measured(check.grounded, frame, check.magnitudes);
  const ComplexVector bulk = measured.modelled(check.transfer);
  const ComplexVector drops = measured.contact_drops(check.electrode_sizes, check.impedances);
  const ComplexVector values = measured.with_signs(measured.values, bulk);
  const ComplexVector left = rejected(rejected(values, bulk), rejected(drops, bulk));
  return {.misfit = values.isZero(0) ? 1 : left.norm() / values.norm(),
          .negated = bulk.dot(values).real() < 0,
          .order = std::move(order)};
}

std::string options_of(const PairScan& scan, int electrodes) {
  const bool opposite = scan.drive_step == electrodes / 2 && scan.measure_step == 1;
  std::string options = scan.drive_step == 1 ? "adjacent"
                        : opposite           ? "opposite"
                                             : fmt::format("skip-{}", scan.drive_step - 1);
  if (!opposite && scan.measure_step != scan.drive_step)
    options += fmt::format(" --measure-skip {}", scan.measure_step - 1);
  return fmt::format(" with --protocol {}{}{}", options, scan.keep_driven ? " --keep-driven" : "",
                     scan.rotate ? " --rotate" : " and without --rotate");
}

// Those that may have as many readings as the protocol, the most usual first.
std::vector<PairScan> scans_like(const Protocol& protocol) {
  const auto count = static_cast<int>(protocol.drives.rows());
  const Index square = Index{count} * count;
  if (count < 5 || protocol.size() < square - Index{4} * count || protocol.size() > square)
    return {};
  Index plus = 0;
  Index minus = 0;
  protocol.measures.col(protocol.readings.back().measure).maxCoeff(&plus);
  protocol.measures.col(protocol.readings.back().measure).minCoeff(&minus);
  const auto apart = static_cast<int>(std::abs(plus - minus));
  std::vector<PairScan> scans;
  for (int step = 1; step <= count / 2; ++step) {
    if (step > kLongestStep && step < count / 2) continue;
    for (const int measure_step : std::set{step, 1, std::max(1, std::min(apart, count - apart))}) {
      for (const bool rotate : {false, true}) {
        scans.push_back({.drive_step = step,
                         .measure_step = measure_step,
                         .rotate = rotate,
                         .keep_driven = protocol.size() == square});
      }
    }
  }
  return scans;
}

// Keeps the best of the explanations that it is offered.
class OrderSearch {
 public:
  OrderSearch(const OrderCheck& check, const ComplexVector& frame, const Explanation& given)
      : check_(check), frame_(frame), given_(given), best_(given) {}

  Explanation run() {
    try_transposed(check_, "");
    try_magnitudes();
    try_scans();
    try_numberings();
    return best_;
  }

 private:
  void offer(Explanation rival) {
    if (rival.misfit < kClearlyBetter * best_.misfit) best_ = std::move(rival);
  }

  void try_transposed(const OrderCheck& model, const std::string& order) {
    const Index drives = model.grounded.drives.cols();
    if (frame_.size() % drives != 0) return;
    offer(explain(model, frame_.reshaped(drives, frame_.size() / drives).transpose().reshaped(),
                  order + " if transposed, so that each drive's values come together"));
  }

  void try_magnitudes() {
    if ((frame_.real().array() < 0).any()) return;
    OrderCheck unsigned_model = check_;
    unsigned_model.magnitudes = true;
    offer(explain(unsigned_model, frame_, " with --magnitudes"));
  }

  void try_scans() {
    const auto count = static_cast<int>(check_.electrode_sizes.size());
    for (const PairScan& scan : scans_like(check_.grounded)) {
      Protocol protocol = Protocol::of_pairs(scan, count);
      if (protocol.size() != frame_.size()) continue;
      protocol.ground(check_.electrode_sizes);
      const OrderCheck model{protocol, check_.electrode_sizes, check_.transfer, check_.impedances,
                             check_.magnitudes};
      offer(explain(model, frame_, options_of(scan, count)));
      try_transposed(model, options_of(scan, count));
    }
  }

  void try_numberings() {
    const Index count = check_.transfer.rows();
    for (Index first = 0; first < count; ++first) {
      for (const Index step : {Index{1}, count - 1}) {
        std::vector<Index> numbers(count);
        for (Index l = 0; l < count; ++l) numbers[l] = (first + l * step) % count;
        const ComplexMatrix transfer = check_.transfer(numbers, numbers);
        Explanation rival = explain(
            {check_.grounded, check_.electrode_sizes, transfer, check_.impedances,
             check_.magnitudes},
            frame_,
            fmt::format(" if the electrodes are numbered from the setup's electrode {}, in {} "
                        "direction",
                        first + 1, step == 1 ? "the same" : "the opposite"));
        if (rival.misfit < kFarBetterNumbering * given_.misfit) offer(std::move(rival));
      }
    }
  }

  const OrderCheck& check_;
  const ComplexVector& frame_;
  const Explanation& given_;
  Explanation best_;
};

}  // namespace

void OrderCheck::require(const ComplexVector& frame, std::string_view name) const {
  if (!(frame.array().abs() > 0).any())
    throw Error(Fault::kData, "the values of {} are all zero", name);
  const Explanation given = explain(*this, frame);
  const Explanation best =
      given.misfit < kSureMisfit ? given : OrderSearch(*this, frame, given).run();
  if (best.misfit > kWorstMisfit) {
    throw Error(Fault::kData,
                "the model leaves {:.0f}% of {} unexplained, and no usual order fits it; check the "
                "protocol's order and the setup, and drop any loose electrode",
                100 * given.misfit, name);
  }
  if (given.misfit > kWorstMisfit || best.misfit < kFarBetter * given.misfit) {
    throw Error(
        Fault::kData,
        "{} is not in the protocol's order: the model leaves {:.1f}% of it unexplained, but "
        "only {:.1f}%{}{}",
        name, 100 * given.misfit, 100 * best.misfit, best.order,
        best.negated ? ", and with the opposite signs" : "");
  }
  if (given.negated) {
    throw Error(
        Fault::kData,
        "{} has the opposite signs to the model's, so no positive conductivity fits it; negate it, "
        "or swap the order of plus and minus in the protocol",
        name);
  }
}

}  // namespace dtn
