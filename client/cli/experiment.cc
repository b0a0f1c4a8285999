#include "client/cli/experiment.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include "client/cli/failure.h"
#include "client/cli/files/measurements.h"
#include "client/cli/files/text_table.h"

namespace dtn::cli {
namespace {

v1::Complex read_complex(const std::string& text) {
  const std::vector<std::string> parts = absl::StrSplit(text, ',');
  const std::optional<double> real = parse_number(parts.front());
  const std::optional<double> imag = parts.size() == 2 ? parse_number(parts.back()) : 0;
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

v1::Protocol protocol_in_frames(const Arguments& arguments, Index electrodes) {
  std::optional<v1::Protocol> found;
  for (const std::string& file : {arguments.reference, arguments.data}) {
    const std::optional<v1::Protocol> own =
        file.empty() ? std::nullopt : protocol_in(file, electrodes);
    if (own && found && own->SerializeAsString() != found->SerializeAsString()) {
      throw Failure("{} and {} were measured with different patterns", arguments.reference,
                    arguments.data);
    }
    if (own) found = own;
  }
  if (!found) throw Failure("say what is measured, with --protocol or --currents");
  return *found;
}

void merge(const v1::Protocol& from_file, v1::Protocol& protocol) {
  if (from_file.has_current() && protocol.has_current() &&
      from_file.current() != protocol.current()) {
    throw Failure("--amplitude is {}, but the file gives the current {}", protocol.current(),
                  from_file.current());
  }
  protocol.MergeFrom(from_file);
}

v1::Protocol read_protocol(const Arguments& arguments, Index electrodes) {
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
    merge(read_quadruples(arguments.protocol), protocol);
  } else if (!arguments.protocol.empty()) {
    throw Failure(
        "{} is neither a file nor one of adjacent, opposite, skip-N, trigonometric, pyeit and "
        "eidors",
        excerpt(arguments.protocol));
  } else if (!arguments.currents.empty()) {
    auto& matrices = *protocol.mutable_matrices();
    *matrices.mutable_currents() =
        client::to_message(read_currents(arguments.currents, electrodes));
    if (!arguments.measurements.empty())
      *matrices.mutable_measurements() =
          client::to_message(read_measurement_patterns(arguments.measurements, electrodes));
  } else {
    merge(protocol_in_frames(arguments, electrodes), protocol);
  }
  return protocol;
}

// The counts of drives and of measures for each, or 1 and the count of all where the protocol is no
// table.
std::pair<Index, Index> frame_shape(Session& session, const v1::Experiment& experiment) {
  const Index electrodes = session.setup().electrodes_size();
  const v1::Protocol& protocol = experiment.protocol();
  if (protocol.has_quadruples()) return {1, protocol.quadruples().rows()};
  if (protocol.trigonometric()) return {electrodes - 1, electrodes};
  if (protocol.has_matrices()) {
    const auto& matrices = protocol.matrices();
    return {matrices.currents().rows(),
            matrices.has_measurements() ? matrices.measurements().rows() : electrodes};
  }
  // Only the server knows how many measurements a scan leaves out.
  v1::ForwardRequest request;
  *request.mutable_experiment() = experiment;
  return {electrodes, session.client().call(request).measurements().values().cols() / electrodes};
}

// A file that labels its values must not be read in another order, or for another current.
void require_same_labels(Session& session, const v1::Experiment& experiment,
                         const std::string& file) {
  const std::optional<v1::Protocol> own = protocol_in(file, session.setup().electrodes_size());
  if (!own || !own->has_quadruples()) return;
  v1::ForwardRequest request;
  *request.mutable_experiment() = experiment;
  request.set_labels(true);
  const Matrix labels = client::from_message(session.client().call(request).labels());
  const double shift = (own->zero_based() ? 1 : 0) - (experiment.protocol().zero_based() ? 1 : 0);
  const Matrix given = client::from_message(own->quadruples()).array() + shift;
  for (Index i = 0; i < std::min(given.rows(), labels.rows()); ++i) {
    if (given.row(i) == labels.row(i).segment(1, 4) &&
        (!own->has_current() || std::abs(own->current()) == labels(i, 5)))
      continue;
    throw Failure(
        "value {} of {} is labelled with other electrodes or another current than the protocol's; "
        "leave the protocol out to use the file's own",
        i + 1, file);
  }
}

}  // namespace

v1::Experiment read_experiment(Session& session, const Arguments& arguments) {
  v1::Experiment experiment;
  experiment.set_setup(session.setup().name());
  v1::Medium& medium = *experiment.mutable_medium() = arguments.medium;
  if (!arguments.conductivity.empty())
    *medium.mutable_conductivity() = read_complex(arguments.conductivity);
  if (!arguments.contact_impedance.empty())
    *medium.add_contact_impedances() = read_complex(arguments.contact_impedance);
  if (arguments.options.has_tolerance()) experiment.set_tolerance(arguments.options.tolerance());
  *experiment.mutable_protocol() = read_protocol(arguments, session.setup().electrodes_size());
  return experiment;
}

v1::Frames read_frames(Session& session, const v1::Experiment& experiment,
                       const std::string& file) {
  require_same_labels(session, experiment, file);
  const auto [drives, measures] = frame_shape(session, experiment);
  return read_frames(file, drives, measures);
}

v1::Reference read_reference(Session& session, const Arguments& arguments,
                             const v1::Experiment& experiment) {
  v1::Reference reference;
  *reference.mutable_frames() = read_frames(session, experiment, arguments.reference);
  reference.mutable_dropped_electrodes()->Assign(arguments.drop.begin(), arguments.drop.end());
  reference.set_magnitudes(arguments.magnitudes);
  return reference;
}

}  // namespace dtn::cli
