// Bounds the memory that requests take, over all calls. Safe to share between threads.
#pragma once

#include <google/protobuf/message.h>
#include <grpcpp/support/byte_buffer.h>

#include <condition_variable>
#include <memory>
#include <mutex>

#include "server/call.h"

namespace dtn::server {

class Intake {
 public:
  // A request's part of the budget, which it holds while this lives.
  using Share = std::shared_ptr<const void>;

  explicit Intake(std::size_t budget) : budget_(budget) {}

  // Empties `bytes` into `request`, once the others leave it room. It throws first if the request
  // would grow past the limit, or if too many bytes wait already.
  [[nodiscard]] Share parse(const Call& call, grpc::ByteBuffer& bytes,
                            google::protobuf::Message& request);

 private:
  Share take(const Call& call, std::size_t size, std::size_t unparsed);

  const std::size_t budget_;
  std::mutex mutex_;
  std::condition_variable freed_;
  std::size_t taken_ = 0;
  std::size_t waiting_ = 0;  // Unparsed bytes.
};

}  // namespace dtn::server
