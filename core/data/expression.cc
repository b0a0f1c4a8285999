#include "core/data/expression.h"

#include <muParser.h>

#include <algorithm>
#include <cctype>

#include "core/error.h"

namespace dtn {
namespace {

constexpr int kMaxNesting = 200;

std::string printable(std::string_view text, std::size_t limit) {
  std::string shown(text.substr(0, limit));
  std::ranges::replace_if(shown, [](unsigned char c) { return c < ' ' || c > '~'; }, '?');
  return text.size() > limit ? shown + "..." : shown;
}

// muParser takes a lone "=" as an assignment, which would silently change x or y.
std::size_t find_assignment(std::string_view text) {
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (std::string_view("<>!=").find(text[i]) != std::string_view::npos &&
        text.substr(i + 1, 1) == "=") {
      ++i;
    } else if (text[i] == '=') {
      return i;
    }
  }
  return std::string_view::npos;
}

int nesting(std::string_view text) {
  int depth = 0;
  int deepest = 0;
  for (const char c : text) {
    if (c == '(') deepest = std::max(deepest, ++depth);
    if (c == ')') --depth;
  }
  return deepest;
}

}  // namespace

struct Expression::Machine {
  mu::Parser parser;
  double x = 0;
  double y = 0;

  Machine() {
    // The optimiser multiplies out terms such as (x - 1e6) * 0.3, which loses their digits.
    parser.EnableOptimizer(false);
    parser.DefineVar("x", &x);
    parser.DefineVar("y", &y);
    parser.ClearConst();
    parser.DefineConst("pi", kPi);
    parser.DefineConst("e", std::numbers::e);
    parser.DefineFun("log", +[](double v) { return std::log(v); });
    parser.DefineFun("floor", +[](double v) { return std::floor(v); });
    parser.DefineFun("ceil", +[](double v) { return std::ceil(v); });
    parser.DefineFun("erf", +[](double v) { return std::erf(v); });
    parser.DefineFun("pow", +[](double a, double b) { return std::pow(a, b); });
    parser.DefineFun("hypot", +[](double a, double b) { return std::hypot(a, b); });
  }
};

Expression::Expression(std::string text)
    : text_(std::move(text)), machine_(std::make_unique<Machine>()) {
  if (text_.size() > kMaxExpressionLength) {
    throw Error(Fault::kLimit, "the expression {} has {} characters; the limit is {}", quoted(),
                text_.size(), kMaxExpressionLength);
  }
  if (nesting(text_) > kMaxNesting) {
    throw Error(Fault::kLimit, "the expression {} nests {} brackets; the limit is {}", quoted(),
                nesting(text_), kMaxNesting);
  }
  const auto mistake = [&](std::string_view what) {
    return Error(Fault::kExpression, "cannot read the expression {}: {}", quoted(), what);
  };
  const auto stray = std::ranges::find_if(text_, [](unsigned char c) {
    return c == '"' || (std::isprint(c) == 0 && std::isspace(c) == 0);
  });
  if (stray != text_.end()) {
    throw mistake(
        fmt::format("unexpected character at position {}; use plain ASCII", stray - text_.begin()));
  }
  if (const std::size_t position = find_assignment(text_); position != std::string::npos) {
    throw mistake(fmt::format("\"=\" at position {}; compare with \"==\"", position));
  }
  try {
    machine_->parser.SetExpr(text_);
    machine_->parser.Eval();
  } catch (const mu::ParserError& error) {
    throw mistake(printable(error.GetMsg(), 120) +
                  " (the variables are x and y, a product needs *, and a power is written ^)");
  }
  if (machine_->parser.GetNumResults() != 1) {
    throw mistake("a comma outside a function's arguments; write decimals with a point");
  }
}

Expression::Expression(Expression&&) noexcept = default;
Expression& Expression::operator=(Expression&&) noexcept = default;
Expression::~Expression() = default;

std::string Expression::quoted() const { return '"' + printable(text_, 80) + '"'; }

double Expression::operator()(Point user) const {
  machine_->x = user.real();
  machine_->y = user.imag();
  return machine_->parser.Eval();
}

Matrix tabulate(std::span<const Expression> expressions, const Domain& domain,
                std::span<const Point> points) {
  Matrix values(points.size(), expressions.size());
  for (Index j = 0; j < values.cols(); ++j) {
    for (Index i = 0; i < values.rows(); ++i) {
      values(i, j) = expressions[j](domain.to_user(points[i]));
      if (!(std::abs(values(i, j)) <= kLargestValue)) {
        throw Error(
            Fault::kExpression,
            "the expression {} is {} at {}; it must be finite there, and at most {:g} in size",
            expressions[j].quoted(),
            std::isnan(values(i, j)) ? "NaN" : fmt::format("{:g}", values(i, j)),
            domain.describe(points[i]), kLargestValue);
      }
    }
  }
  return values;
}

}  // namespace dtn
