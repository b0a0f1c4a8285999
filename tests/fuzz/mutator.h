// Changes one field of a message at random, with a liking for awkward values.
#pragma once

#include <google/protobuf/message.h>

#include <random>

namespace dtn::fuzz {

void mutate(google::protobuf::Message& message, std::minstd_rand& random);

}  // namespace dtn::fuzz
