#include "core/data/expression.h"

#include "tests/core/support.h"

namespace dtn {
namespace {

double at_2_3(const std::string& text) { return Expression(text)({2, 3}); }

TEST(Expression, FollowsTheUsualRules) {
  // clang-format off
  const std::vector<std::pair<std::string, double>> cases{
      {"-x^2", -4}, {"2^x^y", 256}, {"2^-x", 0.25}, {"2^-x^2", 0.0625}, {"x - -y", 5},
      {"12 / x / y", 2}, {"12 / x * y", 18}, {"1 - x - y", -4}, {"+.5e1 * 2. + 1E-1 * 10", 11},
      {"x < y ? 1 : 5", 1}, {"x > y ? 1 : y > 4 ? 2 : 3", 3}, {"x < y ? x > 2 ? 1 : 2 : 3", 2},
      {"1 || 0 && 0", 1}, {"x && 0.5", 1}, {"0 || y", 1}, {"x + 1 == y", 1}, {"x != 2", 0},
      {"min(y, x, 4) + max(x)", 4}, {"rint(2.5) + floor(-0.5) + ceil(0.5) + sign(-x)", 2},
      {" abs (-x)\t*\npow( x , y ) ", 16}, {"x > 5 ? sqrt(-x) : y", 3}, {"0 ? 1 : x", 2}};
  // clang-format on
  for (const auto& [text, value] : cases) EXPECT_EQ(at_2_3(text), value) << text;
  EXPECT_DOUBLE_EQ(at_2_3("log(x) + ln(y)"), std::log(6));
  EXPECT_DOUBLE_EQ(at_2_3("cos(pi) * atan2(y, x)"), -std::atan2(3, 2));
}

TEST(Expression, ChainsComparisonsAsOnPaper) {
  for (const char* text : {"1 < x < 3", "4 > y > x >= 2", "1 < x <= 2 < y", "x == 2 == y - 1",
                           "(0 < y) < 2", "0 < x < y && 2 < y < 4"}) {
    EXPECT_EQ(at_2_3(text), 1) << text;
  }
  for (const char* text : {"0 < y < 2", "3 < x < 4", "1 > x > -1", "0 < x < y < 3"})
    EXPECT_EQ(at_2_3(text), 0) << text;
}

TEST(Expression, KeepsItsDigits) {
  EXPECT_DOUBLE_EQ(at_2_3("asinh(x * 1e-12)"), 2e-12);
  EXPECT_DOUBLE_EQ(at_2_3("atanh(x * 1e-12)"), 2e-12);
  EXPECT_DOUBLE_EQ(at_2_3("asinh(-x * 1e10)"), -std::log(4e10));
  EXPECT_DOUBLE_EQ(at_2_3("acosh(x * 1e200)"), std::log(4e200));
  EXPECT_EQ(at_2_3("log2(x^29)"), 29);
  EXPECT_EQ(Expression("(x - 1e6) * 0.3")(1e6 + 0.5), 0.15);
}

TEST(Expression, RefusesWhatItWouldMisread) {
  for (const char* text :
       {"",      "x +",      "2x",    "2e",       "x y", "2 (x)",  "z",      "x = 1", "x += 1",
        "1,5",   "sin(1,5)", "sin x", "atan2(x)", "x²",  "(x",     "x)",     "x & y", "x ? 1",
        "1.2.3", ".",        "0x10",  "1e999",    "inf", "x ** 2", "x =< 1", "min()"}) {
    EXPECT_THAT([&] { static_cast<void>(Expression(text)); },
                fails_with("cannot read the expression"))
        << text;
  }
}

TEST(Expression, MayBeLongButNotDeep) {
  std::string tower = "x";
  while (tower.size() + 2 <= kMaxExpressionLength) tower += "^1";
  EXPECT_EQ(at_2_3(tower), 2);
  EXPECT_THAT([] { static_cast<void>(Expression(std::string(5000, '('))); },
              fails_with("the limit is 200"));
}

}  // namespace
}  // namespace dtn
