#include "client/matlab/convert.h"

#include <cmath>
#include <stdexcept>
#include <vector>

#include "dtn/matrix.h"
#include "dtn/v1/body.pb.h"

namespace dtn::matlab {
namespace {

using Field = google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::Reflection;

void require(bool holds, const std::string& place, const std::string& wanted) {
  if (!holds) throw std::invalid_argument(place + " must be " + wanted);
}

double number_at(const mxArray* array, std::size_t index, const std::string& place) {
  if (mxIsLogical(array) && !mxIsSparse(array)) return mxGetLogicals(array)[index] ? 1 : 0;
  require(mxIsDouble(array) && !mxIsSparse(array), place, "full, and of class double");
  return mxGetPr(array)[index];
}

void read_message(const mxArray* array, std::size_t index, const std::string& place, Message& to);

// A repeated field gains a value, and any other is set.
template <typename Value>
void store(Message& message, const Field* field, Value value, auto set, auto add) {
  (message.GetReflection()->*(field->is_repeated() ? add : set))(&message, field, std::move(value));
}

void read_number(double number, const std::string& place, const Field* field, Message& message) {
  if (field->cpp_type() == Field::CPPTYPE_DOUBLE)
    return store(message, field, number, &Reflection::SetDouble, &Reflection::AddDouble);
  if (field->cpp_type() == Field::CPPTYPE_BOOL)
    return store(message, field, number != 0, &Reflection::SetBool, &Reflection::AddBool);
  const double limit = field->cpp_type() == Field::CPPTYPE_INT32 ? 0x1p31 : 0x1p53;
  require(number == std::floor(number) && std::abs(number) < limit, place, "a whole number");
  const auto whole = static_cast<std::int64_t>(number);
  switch (field->cpp_type()) {
    case Field::CPPTYPE_INT32:
      return store(message, field, static_cast<int>(whole), &Reflection::SetInt32,
                   &Reflection::AddInt32);
    case Field::CPPTYPE_INT64:
      return store(message, field, whole, &Reflection::SetInt64, &Reflection::AddInt64);
    default:
      require(whole >= 0, place, "0 or more");
      return store(message, field, whole, &Reflection::SetUInt64, &Reflection::AddUInt64);
  }
}

void read_value(const mxArray* array, std::size_t index, const std::string& place,
                const Field* field, Message& message) {
  const Reflection& reflection = *message.GetReflection();
  if (field->cpp_type() == Field::CPPTYPE_MESSAGE) {
    read_message(array, index, place,
                 field->is_repeated() ? *reflection.AddMessage(&message, field)
                                      : *reflection.MutableMessage(&message, field));
  } else if (field->type() == Field::TYPE_BYTES) {
    require(mxIsUint8(array), place, "of class uint8");
    store(message, field,
          std::string(static_cast<const char*>(mxGetData(array)), mxGetNumberOfElements(array)),
          &Reflection::SetString, &Reflection::AddString);
  } else if (field->cpp_type() == Field::CPPTYPE_STRING) {
    store(message, field, to_text(array, place), &Reflection::SetString, &Reflection::AddString);
  } else if (field->cpp_type() == Field::CPPTYPE_ENUM) {
    const auto* value = field->enum_type()->FindValueByName(to_text(array, place));
    require(value != nullptr, place, "a name such as " + field->enum_type()->value(1)->name());
    store(message, field, value, &Reflection::SetEnum, &Reflection::AddEnum);
  } else {
    require(!mxIsComplex(array), place, "real");
    read_number(number_at(array, index, place), place, field, message);
  }
}

void read_field(const mxArray* array, const std::string& place, const Field* field,
                Message& message) {
  const bool is_whole = mxIsChar(array) || field->type() == Field::TYPE_BYTES ||
                        field->message_type() == v1::Matrix::descriptor();
  const std::size_t count = is_whole && !mxIsCell(array) ? 1 : mxGetNumberOfElements(array);
  require(field->is_repeated() || count == 1, place, "one value");
  for (std::size_t k = 0; k < count; ++k) {
    if (!mxIsCell(array)) {
      read_value(array, k, place, field, message);
    } else if (const mxArray* cell = mxGetCell(array, static_cast<mwIndex>(k));
               cell != nullptr && !mxIsEmpty(cell)) {
      read_field(cell, place, field, message);
    }
  }
}

void read_message(const mxArray* array, std::size_t index, const std::string& place, Message& to) {
  if (auto* matrix = dynamic_cast<v1::Matrix*>(&to)) {
    require(mxIsDouble(array) && !mxIsSparse(array) && !mxIsComplex(array) &&
                mxGetNumberOfDimensions(array) == 2,
            place, "a full, real matrix of class double");
    *matrix = client::to_message(Eigen::MatrixXd::Map(mxGetPr(array),
                                                      static_cast<Eigen::Index>(mxGetM(array)),
                                                      static_cast<Eigen::Index>(mxGetN(array))));
    return;
  }
  if (auto* number = dynamic_cast<v1::Complex*>(&to)) {
    number->set_re(number_at(array, index, place));
    number->set_im(mxIsComplex(array) ? mxGetPi(array)[index] : 0);
    return;
  }
  require(mxIsStruct(array), place, "a struct");
  for (int k = 0; k < mxGetNumberOfFields(array); ++k) {
    const std::string name = mxGetFieldNameByNumber(array, k);
    const std::string inner = (place + '.').append(name);
    const Field* field = to.GetDescriptor()->FindFieldByName(name);
    require(field != nullptr, inner, "a field of " + to.GetDescriptor()->name());
    const mxArray* value = mxGetFieldByNumber(array, static_cast<mwIndex>(index), k);
    if (value != nullptr && !mxIsEmpty(value)) read_field(value, inner, field, to);
  }
}

// `index` is for a repeated field.
mxArray* value_of(const Message& message, const Field* field, int index) {
  const Reflection& from = *message.GetReflection();
  const auto get = [&](auto one, auto repeated) {
    return field->is_repeated() ? (from.*repeated)(message, field, index)
                                : (from.*one)(message, field);
  };
  const auto number = [&](auto one, auto repeated) {
    return mxCreateDoubleScalar(static_cast<double>(get(one, repeated)));
  };
  switch (field->cpp_type()) {
    case Field::CPPTYPE_MESSAGE:
      return to_array(field->is_repeated() ? from.GetRepeatedMessage(message, field, index)
                                           : from.GetMessage(message, field));
    case Field::CPPTYPE_STRING:
      return mxCreateString(get(&Reflection::GetString, &Reflection::GetRepeatedString).c_str());
    case Field::CPPTYPE_ENUM:
      return mxCreateString(
          get(&Reflection::GetEnum, &Reflection::GetRepeatedEnum)->name().c_str());
    case Field::CPPTYPE_BOOL:
      return mxCreateLogicalScalar(get(&Reflection::GetBool, &Reflection::GetRepeatedBool));
    case Field::CPPTYPE_INT32:
      return number(&Reflection::GetInt32, &Reflection::GetRepeatedInt32);
    case Field::CPPTYPE_INT64:
      return number(&Reflection::GetInt64, &Reflection::GetRepeatedInt64);
    case Field::CPPTYPE_UINT64:
      return number(&Reflection::GetUInt64, &Reflection::GetRepeatedUInt64);
    default:
      return number(&Reflection::GetDouble, &Reflection::GetRepeatedDouble);
  }
}

mxArray* field_of(const Message& message, const Field* field) {
  const Reflection& from = *message.GetReflection();
  if (!field->is_repeated()) {
    return field->has_presence() && !from.HasField(message, field)
               ? mxCreateDoubleMatrix(0, 0, mxREAL)
               : value_of(message, field, 0);
  }
  const int count = from.FieldSize(message, field);
  mxArray* cells = mxCreateCellMatrix(1, count);
  for (int k = 0; k < count; ++k) mxSetCell(cells, k, value_of(message, field, k));
  return cells;
}

}  // namespace

std::string to_text(const mxArray* array, const std::string& place) {
  require(mxIsChar(array) && mxGetM(array) == 1, place, "a row of characters");
  char* characters = mxArrayToString(array);
  std::string text = characters;
  mxFree(characters);
  return text;
}

void read_struct(const mxArray* array, Message& message) {
  require(mxGetNumberOfElements(array) == 1, "request", "one struct");
  read_message(array, 0, "request", message);
}

mxArray* to_array(const Message& message) {
  if (const auto* matrix = dynamic_cast<const v1::Matrix*>(&message)) {
    mxArray* array = mxCreateDoubleMatrix(matrix->rows(), matrix->cols(), mxREAL);
    Eigen::MatrixXd::Map(mxGetPr(array), matrix->rows(), matrix->cols()) =
        client::from_message(*matrix);
    return array;
  }
  if (const auto* number = dynamic_cast<const v1::Complex*>(&message)) {
    mxArray* array = mxCreateDoubleMatrix(1, 1, number->im() == 0 ? mxREAL : mxCOMPLEX);
    *mxGetPr(array) = number->re();
    if (number->im() != 0) *mxGetPi(array) = number->im();
    return array;
  }
  const google::protobuf::Descriptor& type = *message.GetDescriptor();
  std::vector<const char*> names(type.field_count());
  for (int k = 0; k < type.field_count(); ++k) names[k] = type.field(k)->name().c_str();
  mxArray* array = mxCreateStructMatrix(1, 1, type.field_count(), names.data());
  for (int k = 0; k < type.field_count(); ++k)
    mxSetFieldByNumber(array, 0, k, field_of(message, type.field(k)));
  return array;
}

}  // namespace dtn::matlab
