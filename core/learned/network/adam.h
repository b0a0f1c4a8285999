// Minibatch descent by Adam (Kingma and Ba, 2015).
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "core/learned/network/examples.h"
#include "core/learned/network/layers.h"

namespace dtn {

struct AdamOptions {
  double learning_rate = 1e-3;
  // Otherwise the rate falls to zero along half a cosine. At a constant rate the error never
  // settles.
  bool constant_rate = false;
  int batch_size = 32;
  int epochs = 150;
};

// Mean squared errors. That of training is the mean over an epoch's batches, as they were met.
struct Loss {
  double training = 0;
  double validation = 0;
};

// Hears of each epoch's loss with the count of epochs done, and of the share of all work that is
// done in between. It may throw to stop.
using EpochCallback = std::function<void(double done, const std::vector<Loss>& curve)>;

// Returns the loss after each epoch. Throws if the run diverges.
std::vector<Loss> descend(Stack& stack, const Dataset& data, const AdamOptions& options,
                          Random& random, const EpochCallback& callback = {});

}  // namespace dtn
