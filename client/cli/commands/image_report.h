// What is said beside a fit or images: facts for JSON, and remarks for standard error.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>

#include "dtn/v1/eit.pb.h"

namespace dtn::cli {

nlohmann::ordered_json background_facts(const v1::FitBackgroundResponse& fit);
std::string remarks_on(const google::protobuf::RepeatedPtrField<v1::BadElectrode>& bad);

// Makes one response of a series of them, without their images.
void append_report(const v1::ReconstructResponse& next, v1::ReconstructResponse& all);
nlohmann::ordered_json image_facts(const v1::ReconstructResponse& all, std::optional<double> rate);
std::string image_remarks(const v1::ReconstructRequest& request,
                          const v1::ReconstructResponse& all);

}  // namespace dtn::cli
