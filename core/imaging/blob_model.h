// The nonlinear model of how blobs change the readings, with its derivatives. It solves loosely,
// since no instrument is better. Not safe to share between threads.
#pragma once

#include <list>

#include "core/imaging/blob.h"

namespace dtn {

// Refers to all that it is given. The reference state has no inclusions.
class BlobModel : private Keeper {
 public:
  // For each blob in turn: its terms, and then its contrast.
  static constexpr Index kParameters = Blob::kTerms + 1;

  BlobModel(const Response& reference, const Protocol& protocol, const Whitening& whitening);

  const Domain& domain() const { return reference_.body().domain(); }
  // The whitened change from the reference. Throws an Error if the blobs touch.
  Vector change(std::span<const Blob> blobs);
  Matrix jacobian(std::span<const Blob> blobs);

 private:
  std::shared_ptr<const void> find_or_make(const std::string& key,
                                           const std::function<Sized()>& make) override;
  Response solve(std::span<const Blob> blobs);
  Vector readings(const Response& response) const {
    return protocol_.read(response.transfer()).real();
  }

  const Response& reference_;
  const Protocol& protocol_;
  const Whitening& whitening_;
  Vector baseline_;
  std::list<std::pair<std::string, std::shared_ptr<const void>>> recent_;
};

}  // namespace dtn
