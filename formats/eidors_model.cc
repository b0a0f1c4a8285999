#include "formats/eidors_model.h"

#include <algorithm>
#include <set>

#include "formats/conductivity.h"
#include "formats/mesh_file.h"
#include "formats/table_file.h"

namespace dtn::formats {
namespace {

constexpr std::string_view kFirstElectrode = "electrode(1).nodes";
constexpr std::string_view kOwnedModel = "fwd_model.";

// What the names of each model's arrays start with.
std::vector<std::string> model_prefixes(const std::vector<std::string>& names,
                                        const std::string& wanted) {
  std::vector<std::string> prefixes;
  for (const std::string& name : names) {
    if (name.ends_with(kFirstElectrode) && (wanted.empty() || name.starts_with(wanted + '.')))
      prefixes.push_back(name.substr(0, name.size() - kFirstElectrode.size()));
  }
  return prefixes;
}

void add_electrode(const Table& nodes, v1::RegisterSetupRequest& request) {
  auto& electrode = *request.add_electrode_nodes();
  for (const double number : nodes.numbers.reshaped()) {
    if (!(std::abs(number) < 1e9) || number != std::floor(number))
      throw Failure("{} holds {}, which is no node's number", nodes.path, number);
    electrode.add_nodes(static_cast<int>(number));
  }
}

}  // namespace

bool holds_eidors_model(const Folder& folder, const std::string& argument) {
  const auto [path, wanted] = split_argument(argument);
  return extension_of(path) == "mat" && !model_prefixes(folder.mat_variables(path), wanted).empty();
}

v1::RegisterSetupRequest read_eidors_model(const Folder& folder, const std::string& argument) {
  const auto [path, wanted] = split_argument(argument);
  const std::vector<std::string> listed = folder.mat_variables(path);
  const std::vector<std::string> prefixes = model_prefixes(listed, wanted);
  if (prefixes.empty())
    throw Failure("{} holds no fwd_model: a struct with nodes, elems and two or more electrodes",
                  argument);
  if (prefixes.size() > 1) {
    throw Failure("{} holds {} models with electrodes; pick one, as in {}:{}", argument,
                  prefixes.size(), path, prefixes[0].substr(0, prefixes[0].size() - 1));
  }
  const std::string& model = prefixes.front();
  const std::set names(listed.begin(), listed.end());
  const auto read = [&, &file = path](const std::string& name) {
    return read_table(folder, file + ':' + name);
  };

  v1::RegisterSetupRequest request;
  v1::Medium& medium = *request.mutable_medium();
  *medium.mutable_mesh() = mesh_of(read(model + "nodes"), read(model + "elems"), LengthUnit(""), 1);
  for (int number = 1;; ++number) {
    const std::string electrode = fmt::format("{}electrode({}).", model, number);
    if (!names.contains(electrode + "nodes")) break;
    add_electrode(read(electrode + "nodes"), request);
    const Table contact = names.contains(electrode + "z_contact")
                              ? folder.mat_array(path, electrode + "z_contact")
                              : Table();
    v1::Complex& impedance = *medium.add_contact_impedances();
    if (contact.numbers.size() > 0) impedance.set_re(contact.numbers(0));
    if (contact.imag.size() > 0) impedance.set_im(contact.imag(0));
  }
  if (model.ends_with(kOwnedModel)) {
    const std::string data = model.substr(0, model.size() - kOwnedModel.size()) + "elem_data";
    if (names.contains(data)) set_conductivity(read(data), medium);
  }
  return request;
}

}  // namespace dtn::formats
