// Bounds the memory that requests take, over all calls. Safe to share between threads.
#pragma once

#include <google/protobuf/message.h>
#include <grpcpp/support/byte_buffer.h>

#include <atomic>
#include <memory>

namespace dtn::server {

class Intake {
 public:
  // A request's part of the budget, which it holds while this lives.
  using Share = std::shared_ptr<const void>;

  explicit Intake(std::size_t budget) : budget_(budget) {}

  // Empties `bytes` into `request`. It throws first if the request would grow past the limit, or if
  // others leave it no room.
  [[nodiscard]] Share parse(grpc::ByteBuffer& bytes, google::protobuf::Message& request);

 private:
  Share take(std::size_t size);

  const std::size_t budget_;
  std::atomic<std::size_t> taken_ = 0;
};

}  // namespace dtn::server
