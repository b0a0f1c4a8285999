// Prints the harmonic function with the boundary values x², near the L-shape's inner corner.

#include <dtn/operator.h>

#include <cstdio>

int main(int argc, char** argv) try {
  namespace dtn = dtn::client;
  const dtn::Client client(argc > 1 ? argv[1] : "127.0.0.1:50051");
  const dtn::Matrix outline{{0, 0}, {2, 0}, {2, 1}, {1, 1}, {1, 2}, {0, 2}};
  const dtn::Operator op(client, dtn::polygon(outline));
  const dtn::Field u = op.interior(dtn::expressions({"x^2"}), dtn::Matrix{{0.99, 0.99}});
  std::printf("%.12f ± %.0e\n", u.values(0), u.error_estimate(0));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
