#include "client/cli/commands/image_report.h"

#include <absl/strings/ascii.h>
#include <absl/strings/strip.h>
#include <fmt/format.h>

#include <map>

#include "client/cli/commands/answers.h"

namespace dtn::cli {
namespace {

using Facts = nlohmann::ordered_json;
using BadElectrodes = google::protobuf::RepeatedPtrField<v1::BadElectrode>;

Facts bad_electrode_facts(const BadElectrodes& bad) {
  Facts list = Facts::array();
  for (const v1::BadElectrode& one : bad) {
    list.push_back({{"electrode", one.electrode()},
                    {"sign", absl::AsciiStrToLower(absl::StripPrefix(
                                 v1::BadElectrode::Sign_Name(one.sign()), "SIGN_"))},
                    {"error", one.error()}});
    if (one.has_frame()) list.back()["frame"] = one.frame();
  }
  return list;
}

std::string fault_of(const v1::BadElectrode& bad) {
  if (bad.sign() == v1::BadElectrode::SIGN_SILENCE) return "are next to zero";
  return fmt::format(
      "{} by {:.1f}%",
      bad.sign() == v1::BadElectrode::SIGN_FIT ? "miss the fit" : "break reciprocity",
      100 * bad.error());
}

// Its inclusion is as a setup file has it.
Facts object_facts(const v1::ReconstructResponse::Object& object) {
  const auto& series = object.inclusion().curve().fourier();
  Facts axes;
  for (const auto& [name, terms] : {std::pair("cos", &series.cos()), {"sin", &series.sin()}}) {
    for (const v1::Point& term : *terms) {
      axes["x"][name].push_back(term.x());
      axes["y"][name].push_back(term.y());
    }
  }
  const v1::Complex& conductivity = object.inclusion().conductivity();
  return {
      {"frame", object.frame()},
      {"inclusion", {{"fourier", axes}, {"conductivity", {conductivity.re(), conductivity.im()}}}}};
}

std::string remarks_on_merits(const v1::ReconstructResponse& all) {
  std::string text = fmt::format(
      "The noise figure is {:.2f}. The figures of merit, from the middle outwards:\n"
      "position  amplitude  position error  resolution  shape deformation  ringing\n",
      all.noise_figure());
  for (const auto& merit : all.merits()) {
    text += fmt::format("{:8.1f} {:10.2f} {:15.3f} {:11.2f} {:18.2f} {:8.2f}\n", merit.position(),
                        merit.amplitude_response(), merit.position_error(), merit.resolution(),
                        merit.shape_deformation(), merit.ringing());
  }
  return text;
}

}  // namespace

Facts background_facts(const v1::FitBackgroundResponse& fit) {
  Facts facts{{"engine", engine_name(fit.engine())}, {"operator", id_of(fit.operator_name())}};
  const auto add = [&](const std::string& name, const v1::Complex& number) {
    facts[name] = number.re();
    if (number.im() != 0) facts[name + "_imag"] = number.im();
  };
  add("conductivity", fit.conductivity());
  facts["conductivity_error_estimate"] = fit.conductivity_error_estimate();
  add("contact_impedance", fit.contact_impedance());
  facts["misfit"] = fit.misfit();
  facts["measurements"] = fit.measurements();
  facts["bad_electrodes"] = bad_electrode_facts(fit.bad_electrodes());
  return facts;
}

std::string remarks_on(const BadElectrodes& bad) {
  std::string remarks;
  std::map<int, std::vector<int>> frames;
  for (const v1::BadElectrode& one : bad) {
    if (one.has_frame()) {
      frames[one.electrode()].push_back(one.frame() + 1);
      continue;
    }
    remarks += fmt::format("Bad electrode {} is left out: its readings {}.\n", one.electrode(),
                           fault_of(one));
  }
  for (const auto& [electrode, numbers] : frames) {
    remarks += fmt::format("Bad electrode {} is left out of {} of the frames, from {} to {}.\n",
                           electrode, numbers.size(), numbers.front(), numbers.back());
  }
  return remarks;
}

void append_report(const v1::ReconstructResponse& next, v1::ReconstructResponse& all) {
  const int before = all.misfits_size();
  if (before == 0) {
    *all.mutable_background() = next.background();
    *all.mutable_merits() = next.merits();
    if (next.has_noise_figure()) all.set_noise_figure(next.noise_figure());
  }
  all.mutable_regularisations()->MergeFrom(next.regularisations());
  all.mutable_misfits()->MergeFrom(next.misfits());
  for (const auto& object : next.objects())
    (*all.add_objects() = object).set_frame(before + object.frame());
  for (const auto& bad : next.bad_electrodes())
    (*all.add_bad_electrodes() = bad).set_frame(before + bad.frame());
}

Facts image_facts(const v1::ReconstructResponse& all, std::optional<double> rate) {
  BadElectrodes bad = all.background().bad_electrodes();
  bad.MergeFrom(all.bad_electrodes());
  Facts facts{
      {"background", background_facts(all.background())},
      {"regularisation", std::vector(all.regularisations().begin(), all.regularisations().end())},
      {"misfit", std::vector(all.misfits().begin(), all.misfits().end())},
      {"bad_electrodes", bad_electrode_facts(bad)},
      {"objects", Facts::array()}};
  for (const auto& object : all.objects()) facts["objects"].push_back(object_facts(object));
  if (rate) facts["frame_rate"] = *rate;
  if (all.has_noise_figure()) facts["noise_figure"] = all.noise_figure();
  for (const auto& merit : all.merits()) {
    facts["figures_of_merit"].push_back({{"position", merit.position()},
                                         {"amplitude_response", merit.amplitude_response()},
                                         {"position_error", merit.position_error()},
                                         {"resolution", merit.resolution()},
                                         {"shape_deformation", merit.shape_deformation()},
                                         {"ringing", merit.ringing()}});
  }
  return facts;
}

std::string image_remarks(const v1::ReconstructRequest& request,
                          const v1::ReconstructResponse& all) {
  double least = NAN;
  double most = NAN;
  std::vector<int> lost;
  for (int number = 1; const double misfit : all.misfits()) {
    least = std::fmin(least, misfit);
    most = std::fmax(most, misfit);
    if (std::isnan(misfit)) lost.push_back(number);
    ++number;
  }
  const std::string misfits = fmt::format(
      "{}{:.1f}%", all.misfits_size() > 1 ? fmt::format("{:.1f}% to ", 100 * least) : "",
      100 * most);
  std::string remarks =
      remarks_on(all.background().bad_electrodes()) + remarks_on(all.bad_electrodes());
  remarks +=
      request.reference().has_frames()
          ? fmt::format(
                "The misfit is {:.1f}% of the reference frame, and {} of the change from it.\n",
                100 * all.background().misfit(), misfits)
          : fmt::format("The misfit is {}, where a uniform body's is {:.1f}%.\n", misfits,
                        100 * all.background().misfit());
  if (!lost.empty())
    remarks += fmt::format("{} of the frames are lost, from {} to {}; their images are NaN.\n",
                           lost.size(), lost.front(), lost.back());
  if (all.has_noise_figure()) remarks += remarks_on_merits(all);
  for (int frame = 0; request.segment() && frame < all.misfits_size(); ++frame) {
    if (std::ranges::count(all.objects(), frame, &v1::ReconstructResponse::Object::frame) == 0)
      remarks += fmt::format("No objects were found in frame {}.\n", frame + 1);
  }
  return remarks;
}

}  // namespace dtn::cli
