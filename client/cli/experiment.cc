#include "client/cli/experiment.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <set>

#include "client/cli/failure.h"
#include "client/cli/files/measurements.h"
#include "dtn/matrix.h"
#include "formats/conductivity.h"
#include "formats/number.h"

namespace dtn::cli {
namespace {

v1::Complex read_complex(const std::string& text) {
  const std::vector<std::string> parts = absl::StrSplit(text, ',');
  const std::optional<double> real = formats::parse_number(parts.front());
  const std::optional<double> imag = parts.size() == 2 ? formats::parse_number(parts.back()) : 0;
  if (parts.size() > 2 || !real || !imag)
    throw Failure("{} is neither a number nor RE,IM", excerpt(text));
  v1::Complex number;
  number.set_re(*real);
  number.set_im(*imag);
  return number;
}

// False if the name is not that of a scan.
bool name_scan(const Arguments& arguments, v1::Protocol& protocol) {
  const std::string& name = arguments.protocol;
  v1::Protocol::Scan& scan = *protocol.mutable_scan();
  int skip = 0;
  const bool skips = name.starts_with("skip") &&
                     absl::SimpleAtoi(name.substr(name.starts_with("skip-") ? 5 : 4), &skip);
  if (!skips && name != "adjacent" && name != "opposite" && name != "pyeit" && name != "eidors")
    return false;
  scan.set_skip(skip);
  scan.set_opposite(name == "opposite");
  scan.set_eidors(name == "eidors" || arguments.convention == "eidors");
  if (name == "pyeit") protocol.set_zero_based(true);
  return true;
}

// Files may differ in their currents, and the first that has one sets the protocol's.
v1::Protocol protocol_in_frames(const Arguments& arguments, const v1::Setup& setup) {
  std::optional<v1::Protocol> found;
  std::optional<double> current;
  for (const std::string& file : {arguments.reference, arguments.data}) {
    std::optional<v1::Protocol> own = file.empty() ? std::nullopt : protocol_in(file, setup);
    if (!own) continue;
    if (own->has_current() && !current) current = own->current();
    own->clear_current();
    if (found && own->SerializeAsString() != found->SerializeAsString()) {
      throw Failure("{} and {} were measured with different patterns", arguments.reference,
                    arguments.data);
    }
    found = own;
  }
  if (!found) throw Failure("say what is measured, with --protocol or --currents");
  if (current && !arguments.protocol_settings.has_current()) found->set_current(*current);
  return *found;
}

void merge(const v1::Protocol& from_file, v1::Protocol& protocol) {
  const bool gives_currents = from_file.has_current() || from_file.quadruples().cols() > 4;
  if (gives_currents && protocol.has_current() && from_file.current() != protocol.current())
    throw Failure("--amplitude is {}, but the protocol's file gives other currents",
                  protocol.current());
  protocol.MergeFrom(from_file);
}

v1::Protocol read_protocol(const Arguments& arguments, const v1::Setup& setup) {
  v1::Protocol protocol = arguments.protocol_settings;
  if (name_scan(arguments, protocol)) return protocol;
  if (protocol.scan().ByteSizeLong() > 0 || arguments.convention == "eidors")
    throw Failure(
        "--convention, --rotate, --keep-driven and --measure-skip need an adjacent, opposite or "
        "skip-N protocol");
  protocol.clear_scan();
  if (arguments.protocol == "trigonometric" || arguments.protocol == "trig") {
    protocol.set_trigonometric(true);
  } else if (names_a_file(arguments.protocol)) {
    merge(read_quadruples(arguments.protocol, setup), protocol);
  } else if (!arguments.protocol.empty()) {
    throw Failure(
        "{} is neither a file nor one of adjacent, opposite, skip-N, trigonometric, pyeit and "
        "eidors",
        excerpt(arguments.protocol));
  } else if (!arguments.currents.empty()) {
    auto& matrices = *protocol.mutable_matrices();
    *matrices.mutable_currents() = client::to_message(read_currents(arguments.currents, setup));
    if (!arguments.measurements.empty())
      *matrices.mutable_measurements() =
          client::to_message(read_measurement_patterns(arguments.measurements, setup));
  } else {
    protocol.MergeFrom(protocol_in_frames(arguments, setup));
  }
  return protocol;
}

}  // namespace

v1::Medium read_medium(const std::string& conductivity) {
  v1::Medium medium;
  const std::string extension = formats::extension_of(formats::split_argument(conductivity).first);
  // So that a mistyped path is reported as one.
  if (names_a_file(conductivity) ||
      std::set<std::string>{"csv", "json", "mat", "npy", "txt"}.contains(extension)) {
    formats::set_conductivity(read_layers(disk(), conductivity, {"values", "elem_data", "voxels"}),
                              medium);
    return medium;
  }
  std::vector<std::string> parts(1);
  for (int depth = 0; const char next : conductivity) {
    depth += next == '(' ? 1 : next == ')' ? -1 : 0;
    if (next == ',' && depth == 0) {
      parts.emplace_back();
    } else {
      parts.back() += next;
    }
  }
  if (parts.size() > 2)
    throw Failure("{} is neither a file, nor RE, nor RE,IM", excerpt(conductivity));
  formats::set_conductivity(parts, medium);
  return medium;
}

v1::Experiment read_experiment(Session& session, const Arguments& arguments, bool batch) {
  v1::Experiment experiment;
  experiment.set_setup(session.setup().name());
  v1::Medium& medium = *experiment.mutable_medium() = arguments.medium;
  if (arguments.conductivities.size() > 1 && !batch)
    throw Failure("only `eit forward` takes several conductivities");
  if (arguments.conductivities.size() == 1)
    medium.MergeFrom(read_medium(arguments.conductivities.front()));
  experiment.set_engine(arguments.experiment.engine());
  if (!arguments.contact_impedance.empty())
    *medium.add_contact_impedances() = read_complex(arguments.contact_impedance);
  if (arguments.options.has_tolerance()) experiment.set_tolerance(arguments.options.tolerance());
  *experiment.mutable_protocol() = read_protocol(arguments, session.setup());
  return experiment;
}

}  // namespace dtn::cli
