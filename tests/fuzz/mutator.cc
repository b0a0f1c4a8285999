#include "tests/fuzz/mutator.h"

#include <google/protobuf/reflection.h>

#include <array>
#include <concepts>
#include <limits>

#include "tests/fuzz/seeds.h"

namespace dtn::fuzz {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using Random = std::minstd_rand;

template <typename List>
auto pick(const List& list, Random& random) {
  return list[random() % list.size()];
}

double changed(double value, Random& random) {
  using Limits = std::numeric_limits<double>;
  const double noise = std::uniform_real_distribution(-1.0, 1.0)(random);
  return pick(std::array{0.0, 1.0, -value, noise, value + noise, value + 1e-9 * noise,
                         value * std::pow(10, 20 * noise), std::pow(10, 308 * noise), Limits::max(),
                         Limits::denorm_min(), Limits::infinity(), Limits::quiet_NaN()},
              random);
}

template <std::signed_integral Integer>
Integer changed(Integer value, Random& random) {
  using Limits = std::numeric_limits<Integer>;
  const Integer large = Integer{1} << (13 + random() % (Limits::digits - 13));
  return pick(
      std::array<Integer, 8>{0, -1, value ^ 1, value / 2, static_cast<Integer>(random() % 9), large,
                             Limits::min(), Limits::max()},
      random);
}

std::string changed(const std::string& text, Random& random) {
  constexpr std::array kPieces{"x",  "*y", "^",     "/0",  "(",   ")",     "?1:", "sqrt(-1)",
                               "-x", ",",  "1e308", "<=y", "abs", "ln(x)", "/",   "domains/disk"};
  if (random() % 2 == 0) return mutated(text);
  return std::string(text).insert(random() % (text.size() + 1), pick(kPieces, random));
}

template <typename Value>
void mutate_list(Message& message, const FieldDescriptor* field, Random& random) {
  const auto list = message.GetReflection()->GetMutableRepeatedFieldRef<Value>(&message, field);
  if (list.empty() || random() % 4 == 0) list.Add(Value());
  const int at = static_cast<int>(random() % list.size());
  list.Set(at, changed(list.Get(at), random));
}

void mutate_repeated(Message& message, const FieldDescriptor* field, Random& random) {
  const auto& access = *message.GetReflection();
  const int size = access.FieldSize(message, field);
  const auto any = [&] { return static_cast<int>(random() % size); };
  if (size > 0 && random() % 8 == 0) {
    access.SwapElements(&message, field, any(), size - 1);
    if (random() % 2 == 0) access.RemoveLast(&message, field);
  } else if (field->cpp_type() == FieldDescriptor::CPPTYPE_DOUBLE) {
    mutate_list<double>(message, field, random);
  } else if (field->cpp_type() == FieldDescriptor::CPPTYPE_INT32) {
    mutate_list<int>(message, field, random);
  } else if (field->cpp_type() == FieldDescriptor::CPPTYPE_STRING) {
    mutate_list<std::string>(message, field, random);
  } else if (size == 0 || random() % 4 == 0) {
    Message& added = *access.AddMessage(&message, field);
    if (size > 0) added.CopyFrom(access.GetRepeatedMessage(message, field, any()));
    mutate(added, random);
  } else {
    mutate(*access.MutableRepeatedMessage(&message, field, any()), random);
  }
}

}  // namespace

void mutate(Message& message, Random& random) {
  const auto& access = *message.GetReflection();
  const auto& type = *message.GetDescriptor();
  if (type.field_count() == 0) return;
  std::vector<const FieldDescriptor*> present;
  access.ListFields(message, &present);
  const FieldDescriptor* field = present.empty() || random() % 3 == 0
                                     ? type.field(static_cast<int>(random() % type.field_count()))
                                     : pick(present, random);
  if (random() % 16 == 0) return access.ClearField(&message, field);
  if (field->is_repeated()) return mutate_repeated(message, field, random);
  switch (field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_MESSAGE:
      return mutate(*access.MutableMessage(&message, field), random);
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return access.SetDouble(&message, field, changed(access.GetDouble(message, field), random));
    case FieldDescriptor::CPPTYPE_INT32:
      return access.SetInt32(&message, field, changed(access.GetInt32(message, field), random));
    case FieldDescriptor::CPPTYPE_INT64:
      return access.SetInt64(&message, field, changed(access.GetInt64(message, field), random));
    case FieldDescriptor::CPPTYPE_STRING:
      return access.SetString(&message, field, changed(access.GetString(message, field), random));
    case FieldDescriptor::CPPTYPE_ENUM:
      return access.SetEnumValue(&message, field, changed(1, random));
    case FieldDescriptor::CPPTYPE_BOOL:
      return access.SetBool(&message, field, !access.GetBool(message, field));
    default:
      return access.SetUInt64(&message, field, random());
  }
}

}  // namespace dtn::fuzz
