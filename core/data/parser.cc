#include "core/data/parser.h"

#include <bit>
#include <cctype>
#include <charconv>
#include <map>
#include <optional>
#include <tuple>

#include "core/error.h"

namespace dtn {
namespace {

constexpr int kMaxNesting = 200;
constexpr int kAnyCount = 0;

struct Function {
  std::string_view name;
  Op op;
  int arguments = 1;
};

// clang-format off
constexpr auto kFunctions = std::to_array<Function>({
    {"sin", Op::kSin},     {"cos", Op::kCos},     {"tan", Op::kTan},
    {"asin", Op::kAsin},   {"acos", Op::kAcos},   {"atan", Op::kAtan},
    {"sinh", Op::kSinh},   {"cosh", Op::kCosh},   {"tanh", Op::kTanh},
    {"asinh", Op::kAsinh}, {"acosh", Op::kAcosh}, {"atanh", Op::kAtanh},
    {"ln", Op::kLog},      {"log", Op::kLog},     {"log2", Op::kLog2},  {"log10", Op::kLog10},
    {"exp", Op::kExp},     {"sqrt", Op::kSqrt},   {"erf", Op::kErf},    {"abs", Op::kAbs},
    {"sign", Op::kSign},   {"floor", Op::kFloor}, {"ceil", Op::kCeil},  {"rint", Op::kFloor},
    {"pow", Op::kPower, 2},       {"hypot", Op::kHypot, 2},     {"atan2", Op::kAtan2, 2},
    {"min", Op::kMin, kAnyCount}, {"max", Op::kMax, kAnyCount}});
// clang-format on

bool in_word(unsigned char c) { return std::isalnum(c) != 0 || c == '_'; }

// Each rule returns the instruction that holds its value.
class Parser {
 public:
  Parser(std::string_view text, int dimension) : text_(text), rest_(text), dimension_(dimension) {}

  Program program() && {
    const int result = conditional();
    if (!rest_.empty()) unexpected("an operator");
    program_.resize(result + 1);
    return std::move(program_);
  }

 private:
  int conditional() {
    const int condition = disjunction();
    if (!take("?")) return condition;
    const int then = conditional();
    expect(":");
    return emit(Op::kSelect, {condition, then, conditional()});
  }

  int disjunction() {
    int result = conjunction();
    while (take("||")) result = emit(Op::kSelect, {result, constant(1), truth(conjunction())});
    return result;
  }

  int conjunction() {
    int result = chain();
    while (take("&&")) result = both(result, truth(chain()));
    return result;
  }

  // a < b < c is a < b && b < c.
  int chain() {
    int left = sum();
    std::optional<int> all;
    while (const std::optional<int> link = comparison(left)) all = all ? both(*all, *link) : *link;
    return all.value_or(left);
  }

  // Moves `left` on to the right-hand side.
  std::optional<int> comparison(int& left) {
    const int before = left;
    if (take("<=")) return compare(Op::kLessOrEqual, {before, left = sum()});
    if (take(">=")) return compare(Op::kLessOrEqual, {left = sum(), before});
    if (take("<")) return compare(Op::kLess, {before, left = sum()});
    if (take(">")) return compare(Op::kLess, {left = sum(), before});
    if (take("==")) return compare(Op::kEqual, {before, left = sum()});
    if (take("!=")) return compare(Op::kUnequal, {before, left = sum()});
    return std::nullopt;
  }

  int sum() {
    for (int result = product();;) {
      const bool plus = take("+");
      if (!plus && !take("-")) return result;
      result = emit(plus ? Op::kAdd : Op::kSubtract, {result, product()});
    }
  }

  int product() {
    for (int result = signed_power();;) {
      const bool times = take("*");
      if (!times && !take("/")) return result;
      result = emit(times ? Op::kMultiply : Op::kDivide, {result, signed_power()});
    }
  }

  int signed_power() {
    bool negative = false;
    for (bool minus = take("-"); minus || take("+"); minus = take("-")) negative ^= minus;
    int result = operand();
    if (take("^")) result = emit(Op::kPower, {result, signed_power()});
    return negative ? emit(Op::kNegate, {result}) : result;
  }

  int operand() {
    if (take("(")) {
      const int result = bracketed();
      expect(")");
      return result;
    }
    if (rest_.find_first_of("0123456789.") == 0) return number();
    const std::string_view name = word();
    if (name.empty()) unexpected("a number, a name or \"(\"");
    const auto* function = std::ranges::find(kFunctions, name, &Function::name);
    if (function != kFunctions.end()) return call(*function);
    const bool is_variable = name == "x" || name == "y" || (name == "z" && dimension_ == 3);
    if (!is_variable && name != "pi" && name != "e") {
      fail(fmt::format("unknown name {}", quote(name)),
           dimension_ == 3 ? "the variables are x, y and z" : "the variables are x and y");
    }
    take(name);
    if (is_variable) return add({.op = name == "x" ? Op::kX : name == "y" ? Op::kY : Op::kZ});
    return constant(name == "pi" ? kPi : std::numbers::e);
  }

  int bracketed() {
    if (++nesting_ > kMaxNesting) {
      throw Error(Fault::kLimit, "the expression {} nests too many brackets; the limit is {}",
                  quote(text_), kMaxNesting);
    }
    const int result = conditional();
    --nesting_;
    return result;
  }

  int number() {
    double value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (error == std::errc::invalid_argument) unexpected("a number");
    if (error != std::errc()) fail("a number out of range", "keep it from 1e-308 to 1e308");
    rest_.remove_prefix(end - rest_.data());
    return constant(value);
  }

  int call(const Function& function) {
    take(function.name);
    expect("(");
    std::vector<int> arguments{bracketed()};
    while (take(",")) arguments.push_back(bracketed());
    if (function.arguments != kAnyCount && function.arguments != std::ssize(arguments)) {
      fail(fmt::format("the wrong count of arguments to {}", function.name),
           fmt::format("it takes {}, and decimals are written with a point", function.arguments));
    }
    expect(")");
    int result = arguments.front();
    if (function.name == "rint") result = emit(Op::kAdd, {result, constant(0.5)});
    if (function.arguments == 1) return emit(function.op, {result});
    for (const int next : std::span(arguments).subspan(1)) {
      result = function.arguments == kAnyCount ? compare(function.op, {result, next})
                                               : emit(function.op, {result, next});
    }
    return result;
  }

  int constant(double value) { return add({.constant = value}); }
  int compare(Op op, std::pair<int, int> sides) {
    const auto [a, b] = sides;
    return emit(op, {a, b, emit(Op::kSubtract, {a, b})});
  }
  int truth(int value) { return compare(Op::kUnequal, {value, constant(0)}); }
  int both(int first, int second) { return emit(Op::kSelect, {first, second, constant(0)}); }

  // Works out what is constant, but never rearranges: (x - 1e6) * 0.3 must keep its digits.
  int emit(Op op, std::initializer_list<int> operands) {
    Instruction next{.op = op};
    std::ranges::copy(operands, next.operands.begin());
    const auto [a, b, c] = next.operands;
    const auto value = [&](int i) { return program_[i].constant; };
    if (std::ranges::all_of(operands, [&](int i) { return program_[i].op == Op::kConstant; }))
      return constant(calculate(op, value(a), value(b), value(c)));
    const bool square = (op == Op::kPower && value(b) == 2) || (op == Op::kMultiply && a == b);
    return add(square ? Instruction{.op = Op::kSquare, .operands = {a}} : next);
  }

  // A repeated term is computed once.
  int add(const Instruction& next) {
    const auto [entry, is_new] = known_.try_emplace(
        {next.op, next.operands, std::bit_cast<std::uint64_t>(next.constant)}, program_.size());
    if (is_new) program_.push_back(next);
    return entry->second;
  }

  // Skips any space, and then the token if it is next.
  bool take(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\n\v\f\r"), rest_.size()));
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!take(token)) unexpected(quote(token));
  }

  std::string_view word() const {
    return {rest_.begin(), std::ranges::find_if_not(rest_, in_word)};
  }

  [[noreturn]] void unexpected(std::string_view wanted) const {
    if (rest_.empty()) fail("unexpected end", fmt::format("{} must follow", wanted));
    const char next = rest_.front();
    if (next < ' ' || next > '~') fail("unexpected character", "use plain ASCII");
    const std::string what = "unexpected " + quote(in_word(next) ? word() : rest_.substr(0, 1));
    if (next == '=') fail(what, "compare with \"==\"");
    if (next == ',') fail(what, "write decimals with a point");
    fail(what, fmt::format("expected {} (a product needs *, and a power is written ^)", wanted));
  }

  [[noreturn]] void fail(std::string_view what, std::string_view remedy) const {
    throw Error(Fault::kExpression, "cannot read the expression {}: {} at position {}; {}",
                quote(text_), what, text_.size() - rest_.size(), remedy);
  }

  std::string_view text_;
  std::string_view rest_;
  int dimension_;
  int nesting_ = 0;
  Program program_;
  std::map<std::tuple<Op, std::array<int, 3>, std::uint64_t>, int> known_;
};

}  // namespace

Program parse(std::string_view text, int dimension) {
  if (text.size() > kMaxExpressionLength) {
    throw Error(Fault::kLimit, "the expression {} has {} characters; the limit is {}", quote(text),
                text.size(), kMaxExpressionLength);
  }
  return Parser(text, dimension).program();
}

std::string quote(std::string_view text) {
  constexpr std::size_t kLongest = 80;
  std::string shown(text.substr(0, kLongest));
  std::ranges::replace_if(shown, [](unsigned char c) { return c < ' ' || c > '~'; }, '?');
  return '"' + shown + (text.size() > kLongest ? "...\"" : "\"");
}

}  // namespace dtn
