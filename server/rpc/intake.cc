#include "server/rpc/intake.h"

#include <absl/cleanup/cleanup.h>
#include <google/protobuf/wire_format_lite.h>
#include <grpcpp/impl/codegen/proto_utils.h>

#include "server/api_error.h"
#include "server/limits.h"

namespace dtn::server {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::io::CodedInputStream;
using Wire = google::protobuf::internal::WireFormatLite;

constexpr std::size_t kWord = 8;
constexpr std::size_t kObjectOverhead = 48;
// All that could be open at once take little, so these are never turned away.
constexpr std::size_t kSmallRequest = 128 << 10;
// Well within what gRPC may hold of messages that arrive, or it would cut off some of those.
constexpr std::size_t kMostWaiting = 128 << 20;
constexpr std::chrono::seconds kLongestWait(60);
constexpr std::chrono::milliseconds kLookInterval(100);

// `field` is null if it is unknown.
std::size_t parsed_size(const FieldDescriptor* field, std::size_t length) {
  if (field == nullptr || !field->is_packable()) return kObjectOverhead + length;
  return kWord + length * (field->type() == FieldDescriptor::TYPE_DOUBLE ? 1 : kWord);
}

// Two bytes on the wire can stand for a message of hundreds, so this walks the fields and adds up
// what parsing would take. False if they are malformed, or once the total is past the limit.
bool measure(CodedInputStream& input, const Descriptor& type, std::size_t& total) {
  total += kObjectOverhead + kWord * type.field_count();
  while (const std::uint32_t tag = input.ReadTag()) {
    const FieldDescriptor* field = type.FindFieldByNumber(Wire::GetTagFieldNumber(tag));
    const Wire::WireType form = Wire::GetTagWireType(tag);
    if (total > kMaxParsedBytes || form == Wire::WIRETYPE_START_GROUP) return false;
    int length = 0;
    if (form == Wire::WIRETYPE_LENGTH_DELIMITED ? !input.ReadVarintSizeAsInt(&length)
                                                : !Wire::SkipField(&input, tag))
      return false;
    if (field == nullptr || field->message_type() == nullptr) {
      if (!input.Skip(length)) return false;
      total += parsed_size(field, length);
      continue;
    }
    const auto [limit, depth_left] = input.IncrementRecursionDepthAndPushLimit(length);
    if (depth_left < 0 || !measure(input, *field->message_type(), total) ||
        !input.DecrementRecursionDepthAndPopLimit(limit))
      return false;
  }
  return true;
}

}  // namespace

Intake::Share Intake::parse(const Call& call, grpc::ByteBuffer& bytes,
                            google::protobuf::Message& request) {
  std::size_t size = 0;
  const bool measured = [&] {
    grpc::ProtoBufferReader reader(&bytes);
    CodedInputStream input(&reader);
    return measure(input, *request.GetDescriptor(), size);
  }();
  if (size > kMaxParsedBytes) {
    throw ApiError(v1::REASON_LIMIT_EXCEEDED,
                   "the request has so many fields that it would take over {} MiB once parsed",
                   kMaxParsedBytes >> 20);
  }
  Share share = measured && size > kSmallRequest ? take(call, size, bytes.Length()) : nullptr;
  if (!measured ||
      !grpc::SerializationTraits<google::protobuf::Message>::Deserialize(&bytes, &request).ok())
    throw ApiError(v1::REASON_BAD_REQUEST, "the request is not a {}", request.GetTypeName());
  return share;
}

// However large, a request counts for no more than leaves room for smaller ones.
Intake::Share Intake::take(const Call& call, std::size_t size, std::size_t unparsed) {
  size = std::min(size, budget_ / 4 * 3);
  const auto has_room = [&] { return taken_ + size <= budget_; };
  const auto end = std::chrono::steady_clock::now() + kLongestWait;
  std::unique_lock lock(mutex_);
  waiting_ += unparsed;
  const absl::Cleanup stop_waiting = [&] { waiting_ -= unparsed; };
  const bool may_wait = waiting_ <= kMostWaiting;
  while (!has_room()) {
    if (!may_wait || std::chrono::steady_clock::now() > end) {
      throw ApiError(v1::REASON_UNAVAILABLE,
                     "other requests fill the {} MiB that the server has for them; try again",
                     budget_ >> 20);
    }
    call.require_caller();
    freed_.wait_for(lock, kLookInterval, has_room);
  }
  taken_ += size;
  return {this, [this, size](const void* /*intake*/) {
            const std::scoped_lock freeing(mutex_);
            taken_ -= size;
            freed_.notify_all();
          }};
}

}  // namespace dtn::server
