// dtn-bench echo | core | MEASUREMENT DTN_ADDRESS ECHO_ADDRESS | replay ADDRESS METHOD FILE...

#include <fmt/core.h>

#include "core/numerics/matrix.h"
#include "server/tuning.h"
#include "tests/bench/bench.h"

int main(int argc, char** argv) try {
  namespace bench = dtn::bench;
  const std::vector<std::string> words(argv + 1, argv + argc);
  dtn::server::tune_process();
  dtn::start_blas();
  if (words.at(0) == "echo") {
    bench::serve_echo();
    return 0;
  }
  if (words.at(0) == "replay") {
    bench::replay(words.at(1), words.at(2), std::span(words).subspan(3));
    return 0;
  }
  const std::map<std::string, bench::Figures (*)(const bench::Servers&)> over_rpc{
      {"apply", bench::apply_dtn},
      {"training", bench::beside_training},
      {"forward", bench::forward},
      {"imaging", bench::imaging},
      {"sensitivity", bench::sensitivity}};
  const bench::Figures figures = words[0] == "core"
                                     ? bench::batches_in_core()
                                     : over_rpc.at(words[0])({words.at(1), words.at(2)});
  for (const auto& [name, value] : figures) fmt::print("{} {}\n", name, value);
} catch (const std::exception& error) {
  std::fprintf(stderr, "dtn-bench: %s\n", error.what());
  return 1;
}
