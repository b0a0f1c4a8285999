// MATLAB's structs to and from the API's messages, field by field. A Matrix or a Complex is a plain
// array or number, an enum is its name, and a repeated field is an array or a cell array.
#pragma once

#include <google/protobuf/message.h>
#include <mex.h>

#include <string>

namespace dtn::matlab {

// These throw std::invalid_argument, naming the place. An empty array leaves its field unset.
std::string to_text(const mxArray* array, const std::string& place);
void read_struct(const mxArray* array, google::protobuf::Message& message);

mxArray* to_array(const google::protobuf::Message& message);

}  // namespace dtn::matlab
