// Formulas in x and y, as users type them.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "core/geometry/domain.h"
#include "core/linalg/matrix.h"

namespace dtn {

inline constexpr int kMaxExpressionLength = 10'000;
// Larger data would overflow once fitted.
inline constexpr double kLargestValue = 1e150;

// Not safe to share between threads: evaluation writes to the parser's variables.
class Expression {
 public:
  // Throws an Error that names the position of the mistake.
  explicit Expression(std::string text);
  Expression(Expression&&) noexcept;
  Expression& operator=(Expression&&) noexcept;
  ~Expression();

  const std::string& text() const { return text_; }
  // The text in quotes, shortened and without control characters, for messages.
  std::string quoted() const;

  // The value at a point in the user's coordinates, finite or not.
  double operator()(Point user) const;

 private:
  struct Machine;
  std::string text_;
  std::unique_ptr<Machine> machine_;
};

// A row for each local point and a column for each expression. Throws where a value is not finite.
Matrix tabulate(std::span<const Expression> expressions, const Domain& domain,
                std::span<const Point> points);

}  // namespace dtn
