// The commands and their flags.

#include <CLI/CLI.hpp>
#include <regex>

#include "client/cli/commands/commands.h"
#include "client/cli/files/disk.h"

namespace dtn::cli {
namespace {

constexpr int kUsageError = 2;
constexpr const char* kSmoothHelp = "Take polygons as splines, and smooth a noisy trace";

// A group of flags that set the fields of one message, and leave unset what the user does not give.
template <typename Message>
class Fields {
 public:
  Fields(CLI::App& command, std::string group, Message* message)
      : command_(command), group_(std::move(group)), message_(message) {}

  template <typename Value>
  CLI::Option* add(const std::string& name, void (Message::*set)(Value), const std::string& help) {
    return command_.add_option_function<Value>(name, std::bind_front(set, message_), help)
        ->group(group_);
  }

  void flag(const std::string& name, void (Message::*set)(bool), const std::string& help) {
    command_.add_flag_callback(name, std::bind_front(set, message_, true), help)->group(group_);
  }

  template <typename Value>
  void choice(const std::string& name, void (Message::*set)(Value),
              const std::map<std::string, Value>& words, const std::string& help) {
    const auto choose = [=, message = message_](const std::string& word) {
      (message->*set)(words.at(word));
    };
    command_.add_option_function<std::string>(name, choose, help)
        ->check(CLI::IsMember(words))
        ->group(group_);
  }

 private:
  CLI::App& command_;
  std::string group_;
  Message* message_;
};

class Grammar {
 public:
  Grammar(CLI::App& app, Arguments& arguments) : app_(app), to_(arguments) {
    app.require_subcommand(1)->fallthrough()->set_version_flag("--version", DTN_VERSION);
    app.add_option("--server", to_.server, "The server's HOST:PORT or unix:PATH")
        ->envname("DTN_SERVER")
        ->capture_default_str();
    app.add_flag("--local", to_.local, "Start a private server for this one command");
    auto* json = app.add_flag("--json", to_.json, "Print one JSON object");
    app.add_flag("--csv", to_.csv, "Print CSV")->excludes(json);
    app.add_option("-o,--output", to_.output, "Write to a file, in the format of its extension")
        ->type_name("FILE");
    access_flags();
    command(app, "health", check_health, "Check that the server and its store answer");
    domain_commands();
    training_commands();
    query_commands();
    poisson_command();
    eit_commands();
  }

 private:
  void access_flags() {
    client::Access& access = to_.access;
    // A flag would show it to every user of the machine.
    if (const char* token = std::getenv("DTN_TOKEN")) access.token = token;
    const auto file = [&](const char* name, const char* variable, std::string& path,
                          const char* help) {
      app_.add_option(name, path, help)
          ->envname(variable)
          ->check([](const std::string& value) { return value.empty() ? "it is empty" : ""; })
          ->type_name("FILE")
          ->group("Access");
    };
    file("--token-file", "DTN_TOKEN_FILE", access.token_file,
         "Holds the server's token; or set DTN_TOKEN");
    app_.add_flag("--tls", access.tls, "Encrypt, and trust the system's authorities")
        ->envname("DTN_TLS")
        ->group("Access");
    file("--tls-ca", "DTN_TLS_CA", access.tls_ca, "Encrypt, and trust this authority");
    file("--tls-cert", "DTN_TLS_CERT", access.tls_cert, "Show this client certificate");
    file("--tls-key", "DTN_TLS_KEY", access.tls_key, "Its private key");
    app_.add_flag("--plaintext", access.plaintext,
                  "Let the token travel unencrypted to another machine")
        ->envname("DTN_PLAINTEXT")
        ->group("Access");
  }

  CLI::App& group(const std::string& name, const std::string& help) {
    return *app_.add_subcommand(name, help)->require_subcommand(1);
  }

  CLI::App& command(CLI::App& parent, const std::string& name, Command run, const std::string& help,
                    const std::string& subject = "", const std::string& subject_help = "") {
    CLI::App& added = *parent.add_subcommand(name, help);
    added.callback([this, run] { to_.command = run; });
    added.footer("See `dtn --help` for --server, --local, --json, --csv and -o.");
    if (!subject.empty()) added.add_option(subject, to_.subject, subject_help)->required();
    return added;
  }

  CLI::App& on_domain(CLI::App& parent, const std::string& name, Command run,
                      const std::string& help) {
    CLI::App& added = command(parent, name, run, help, "DOMAIN", "A file, a name or an id");
    added.add_flag("--smooth", to_.smooth, kSmoothHelp);
    return added;
  }

  // The training options pick the operator.
  CLI::App& on_adaptive(const std::string& name, Command run, const std::string& help) {
    CLI::App& added = on_domain(app_, name, run, help);
    Fields(added, "Training", &to_.options)
        .add("--tol", &v1::TrainingOptions::set_tolerance,
             "The relative error to meet [aim at 1e-8]");
    added
        .add_option("--nodes", to_.nodes,
                    "A count of even nodes, or a file of your own [256; 512 on a solid]")
        ->type_name("N|FILE")
        ->group("Training");
    return added;
  }

  CLI::App& on_operator(const std::string& name, Command run, const std::string& help) {
    CLI::App& added = on_adaptive(name, run, help);
    Fields training(added, "Training", &to_.options);
    training.choice("--method", &v1::TrainingOptions::set_method,
                    {{"adaptive", v1::METHOD_ADAPTIVE},
                     {"least-squares", v1::METHOD_LEAST_SQUARES},
                     {"adam", v1::METHOD_ADAM}},
                    "How to train [adaptive]");
    network_options(added);
    return added;
  }

  void network_options(CLI::App& command) {
    using Network = v1::NetworkOptions;
    Fields network(command, "Least squares and Adam", to_.options.mutable_network());
    auto* rank = network.add("--rank", &Network::set_rank, "The width of a hidden layer");
    network
        .add("--rank-tol", &Network::set_rank_tolerance,
             "Find the least rank with this validation error")
        ->excludes(rank);
    network.add("--depth", &Network::set_depth, "Take flux from the values this far inside");
    network.add("--sources", &Network::set_sources, "The count of training examples [10000]");
    network.flag("--unscaled", &Network::set_unscaled, "Give every example the same weight");

    using Adam = v1::AdamOptions;
    Fields adam(command, "Adam", to_.options.mutable_adam());
    adam.add("--learning-rate", &Adam::set_learning_rate, "At the start [0.001]");
    adam.flag("--constant-rate", &Adam::set_constant_rate, "Do not let the rate decay");
    adam.add("--batch-size", &Adam::set_batch_size, "Examples in each step [32]");
    adam.add("--epochs", &Adam::set_epochs, "Passes over the examples [150]");
    adam.add("--seed", &Adam::set_seed, "For the weights and the order of examples [0]");
    adam.add("--dropout", &Adam::set_dropout, "The share of inputs to drop in training [0]");
    adam.add("--local-layers", &Adam::set_local_layers,
             "Locally connected layers, in place of the dense one");
    adam.add("--kernel-size", &Adam::set_kernel_size,
             "The nodes that each of their units sees [3]");
  }

  void boundary_data(CLI::App& query) {
    CLI::App& data = *query.add_option_group("Boundary data")->require_option(0, 1);
    data.add_option("--g", to_.g, "A formula in x, y and a solid's z; repeat it for a batch")
        ->type_name("EXPR")
        ->allow_extra_args(false);
    data.add_option("--values", to_.values, "Values at the nodes, or rows of a point and its value")
        ->type_name("FILE");
    const auto condition = [&](const std::string& name, auto& into, const std::string& form,
                               const std::string& help) {
      query.add_option(name, into, help + " on the edge through X,Y; may be repeated")
          ->type_name(form)
          ->allow_extra_args(false)
          ->group("Conditions on single edges");
    };
    condition("--dirichlet", to_.dirichlet, "X,Y:EXPR", "u");
    condition("--neumann", to_.neumann, "X,Y:EXPR", "du/dn");
    condition("--robin", to_.robin, "X,Y:ALPHA:EXPR", "ALPHA u + du/dn");
  }

  CLI::App& interior_targets(CLI::App& query) {
    CLI::App& targets = *query.add_option_group("Targets")->require_option(1);
    points(targets, "Points in the domain");
    targets.add_option("--grid", to_.grid, "N x N pixels, in layers for a solid; NaN outside")
        ->type_name("N");
    query.add_flag("--gradient", to_.gradient, "Give the gradient too");
    return targets;
  }

  CLI::Option* points(CLI::App& query, const std::string& help) {
    return points(query, help, "--at", to_.at);
  }

  static CLI::Option* points(CLI::App& query, const std::string& help, const std::string& name,
                             std::vector<std::string>& into) {
    return query.add_option(name, into, help + ": a file or X,Y[,Z]; may be repeated")
        ->type_name("POINTS")
        ->allow_extra_args(false);
  }

  void domain_commands() {
    CLI::App& domain = group("domain", "Register, inspect and delete shapes");
    CLI::App& add = command(domain, "add", add_domain, "Register a shape", "FILE",
                            "JSON, rows of x, y, or a surface");
    add.add_option("--name", to_.name, "A name to call it by");
    add.add_flag("--smooth", to_.smooth, kSmoothHelp);
    command(domain, "list", list_domains, "List the domains");
    on_domain(domain, "show", show_domain, "Describe a domain");
    on_domain(domain, "rm", remove_domain, "Delete a domain with its jobs and operators");
  }

  void training_commands() {
    CLI::App& training = on_operator("train", train, "Train a domain's operator");
    training.add_flag("--no-wait", to_.no_wait, "Print the job and return at once")
        ->excludes(app_.get_option("--local"));
    auto* flux_at = points(training, "A network's outputs, as flux", "--flux-at", to_.flux_at);
    points(training, "A network's outputs, as values", "--values-at", to_.values_at)
        ->excludes(flux_at);
    CLI::App& job = group("job", "Follow and cancel training");
    command(job, "list", list_jobs, "List the jobs");
    command(job, "watch", watch_job, "Wait for a job", "JOB", "Its id");
    command(job, "cancel", cancel_job, "Stop a job", "JOB", "Its id");
    CLI::App& operators = group("operator", "List and delete trained operators");
    command(operators, "list", list_operators, "List the operators");
    command(operators, "show", show_operator, "Describe an operator", "OPERATOR", "Its id");
    command(operators, "rm", remove_operator, "Delete an operator", "OPERATOR", "Its id");
  }

  void query_commands() {
    on_operator("nodes", nodes, "Where values are given and flux is returned");

    CLI::App& inside = on_operator("interior", interior, "The solution inside the domain");
    boundary_data(inside);
    interior_targets(inside);

    CLI::App& normal = on_operator("flux", flux, "The outward normal derivative on the boundary");
    boundary_data(normal);
    auto* at = points(normal, "Boundary points, in place of the nodes");
    normal.add_flag("--total", to_.total, "Give the total through each loop instead")->excludes(at);
    normal.add_option("--savgol", to_.smoothing_window, "Smooth with cubics over this many points")
        ->type_name("WINDOW");

    CLI::App& dense = on_operator("matrix", matrix, "The matrix from values at the nodes to flux");
    points(dense, "Boundary points for its rows");
    dense.add_flag("--factors", to_.factors, "Give the two factors of a network of low rank");
    dense.add_flag("--neumann-to-dirichlet", to_.neumann_to_dirichlet,
                   "Give the inverse, from flux to values with mean zero");
    dense
        .add_option("--basis", to_.basis,
                    "Or trig: cosines and sines of arc length, for a domain or an EIT setup")
        ->check(CLI::IsMember({"nodes", "trig"}));
    Fields(dense, "Trigonometric basis", &to_.trig)
        .add("--modes", &v1::TrigBasis::set_modes, "The highest frequency [16]");
    dense.add_option("--start", to_.start, "Where arc length starts [the rightmost point]")
        ->type_name("X,Y")
        ->group("Trigonometric basis");
    engine(dense, "Trigonometric basis");

    on_operator("spectrum", spectrum, "The lowest eigenvalues of the Dirichlet-to-Neumann map")
        .add_option("--count", to_.count, "How many")
        ->required();
  }

  void poisson_command() {
    CLI::App& solve = on_adaptive("poisson", poisson, "The solution of a Poisson problem");
    CLI::App& source = *solve.add_option_group("Source")->require_option(1);
    source.add_option("--f", to_.f, "The Laplacian, as a formula; repeat it for a batch")
        ->type_name("EXPR")
        ->allow_extra_args(false);
    source.add_option("--f-values", to_.f_values, "Rows of x, y and value")->type_name("FILE");
    boundary_data(solve);
    interior_targets(solve).require_option(0, 1);
    solve.add_flag("--flux", to_.flux, "Give the flux on the boundary, by default at the nodes");
    Fields(solve, "Training", &to_.options)
        .choice("--solver", &v1::TrainingOptions::set_method,
                {{"lifting", v1::METHOD_ADAPTIVE}, {"rbf", v1::METHOD_RBF}},
                "How to solve [lifting]");
    rbf_options(solve);
  }

  void rbf_options(CLI::App& command) {
    using Rbf = v1::RbfOptions;
    Fields rbf(command, "RBF network", to_.options.mutable_rbf());
    rbf.choice("--basis", &Rbf::set_basis,
               {{"gaussian", Rbf::BASIS_GAUSSIAN},
                {"multiquadric", Rbf::BASIS_MULTIQUADRIC},
                {"inverse-multiquadric", Rbf::BASIS_INVERSE_MULTIQUADRIC}},
               "The kind of neuron [gaussian]");
    rbf.add("--neurons", &Rbf::set_neurons, "How many [64]");
    rbf.flag("--random-start", &Rbf::set_random_start, "Start at random, not on a grid");
    rbf.add("--margin", &Rbf::set_margin,
            "How far beyond the bounding square they start, in its sides [0.2]");
    rbf.add("--width", &Rbf::set_width, "Their width at the start, likewise [0.5]");
    rbf.add("--interior-samples", &Rbf::set_interior_samples,
            "Training points inside [10 a neuron]");
    rbf.add("--boundary-samples", &Rbf::set_boundary_samples, "And on the boundary [4 a neuron]");
    rbf.add("--penalty", &Rbf::set_penalty, "The weight of the boundary in the loss [100]");
    rbf.add("--seed", &Rbf::set_seed, "For the points and a random start [0]");
    rbf.flag("--train-weights", &Rbf::set_train_weights,
             "Train the weights too, rather than solve for them");

    using Trust = v1::TrustRegionOptions;
    Fields trust(command, "Trust region", to_.options.mutable_rbf()->mutable_trust_region());
    trust.add("--iterations", &Trust::set_iterations, "At most [200]");
    trust.add("--radius", &Trust::set_radius, "At the start [1]");
    trust.add("--least-radius", &Trust::set_least_radius, "Stop below this radius [1e-12]");
    trust.add("--least-loss", &Trust::set_least_loss, "Stop at this loss [0]");
    trust.add("--accept-ratio", &Trust::set_accept_ratio,
              "Of real to predicted decrease, to take a step [0.1]");
    trust.add("--grow-ratio", &Trust::set_grow_ratio, "And to grow the region [0.6]");
    trust.add("--shrink-factor", &Trust::set_shrink_factor,
              "The new radius over a refused step [0.4]");
    trust.add("--grow-factor", &Trust::set_grow_factor, "The new radius over a good step [2]");
    trust.add("--cg-tolerance", &Trust::set_cg_tolerance, "Where conjugate gradients stop [1e-8]");
    trust.add("--cg-sweeps", &Trust::set_cg_sweeps, "Their most steps for each unknown [20]");
  }

  CLI::App& on_setup(CLI::App& parent, const std::string& name, Command run,
                     const std::string& help) {
    CLI::App& added = command(parent, name, run, help, "SETUP", "A file, a name or an id");
    added.add_flag("--smooth", to_.smooth, kSmoothHelp);
    return added;
  }

  void engine(CLI::App& command, const std::string& group) {
    Fields(command, group, &to_.experiment)
        .choice("--engine", &v1::Experiment::set_engine,
                {{"boundary", v1::ENGINE_BOUNDARY}, {"cells", v1::ENGINE_CELLS}},
                "How to solve [boundary, wherever it applies]");
  }

  CLI::App& experiment(CLI::App& eit, const std::string& name, Command run,
                       const std::string& help) {
    CLI::App& added = on_setup(eit, name, run, help);
    Fields(added, "Medium", &to_.options)
        .add("--tol", &v1::TrainingOptions::set_tolerance,
             "The relative error to meet [the engine's own aim]");
    engine(added, "Medium");
    Fields(added, "Medium", &to_.medium)
        .choice("--model", &v1::Medium::set_model,
                {{"complete", v1::Medium::MODEL_COMPLETE},
                 {"gap", v1::Medium::MODEL_GAP},
                 {"point", v1::Medium::MODEL_POINT}},
                "The electrode model [complete]");
    const auto text = [&](const std::string& flag, std::string& into, const std::string& form,
                          const std::string& about, const char* group) {
      return added.add_option(flag, into, about)->type_name(form)->group(group);
    };
    added
        .add_option("--conductivity", to_.conductivities,
                    "In place of the setup's, in S/m: RE[,IM] as numbers or formulas, or a file of "
                    "pixels, voxels or a value for each element; `forward` takes several")
        ->type_name("VALUE|FILE")
        ->allow_extra_args(false)
        ->group("Medium");
    text("--contact-impedance", to_.contact_impedance, "RE[,IM]", "Likewise, in ohm m^2", "Medium");
    auto* named = text("--protocol", to_.protocol, "NAME|FILE",
                       "adjacent, opposite, skip-N, trigonometric, pyeit, eidors, or rows of "
                       "source, sink, plus, minus",
                       "Protocol");
    auto* currents =
        text("--currents", to_.currents, "FILE", "A row of currents for each pattern", "Protocol")
            ->excludes(named);
    text("--measurements", to_.measurements, "FILE",
         "A row of weights for each measurement [each voltage]", "Protocol")
        ->needs(currents);
    text("--convention", to_.convention, "NAME", "Whose signs and current a named protocol has",
         "Protocol")
        ->check(CLI::IsMember({"pyeit", "eidors"}));
    Fields protocol(added, "Protocol", &to_.protocol_settings);
    protocol.add("--amplitude", &v1::Protocol::set_current,
                 "Multiplies every drive [1, or 0.01 A for EIDORS's protocols]");
    protocol.flag("--zero-based", &v1::Protocol::set_zero_based, "Number electrodes from 0");
    using Scan = v1::Protocol::Scan;
    Fields scan(added, "Protocol", to_.protocol_settings.mutable_scan());
    scan.add("--measure-skip", &Scan::set_measure_skip,
             "Electrodes between a measuring pair [as for drives]");
    scan.flag("--rotate", &Scan::set_rotate, "Start measuring at the driven pair");
    scan.flag("--keep-driven", &Scan::set_keep_driven, "Measure on driven electrodes too");
    return added;
  }

  void reading(CLI::App& query) {
    query.add_option("--drop", to_.drop, "Leave out these electrodes")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->group("Frames");
    Fields frames(query, "Frames", to_.imaging.mutable_reference());
    frames.flag("--keep-bad", &v1::Reference::set_keep_bad_electrodes,
                "Leave in the electrodes that are found to be bad");
    frames.flag("--magnitudes", &v1::Reference::set_magnitudes,
                "The values have no signs; take them from the model");
    frames.flag("--uncalibrated", &v1::Reference::set_uncalibrated,
                "The instrument's gain is unknown");
  }

  void rate(CLI::App& command) {
    command.add_option("--rate", to_.rate, "Frames a second [the file's]")
        ->check(CLI::Range(1e-6, 1e6));
  }

  void image_command(CLI::App& eit) {
    CLI::App& image =
        experiment(eit, "image", eit_image, "Images of the conductivity or its change");
    image.add_option("--data", to_.data, "One frame, or a series")->type_name("FILE")->required();
    const auto refer = [&to = to_](const std::string& text) {
      std::smatch range;
      if (names_a_file(text) ||
          !std::regex_match(text, range, std::regex(R"(mean|(\d{1,9})(?:[-:](\d{1,9}))?)"))) {
        to.reference = text;
      } else if (range[1].matched) {
        to.reference_frames = {std::stoi(range[1]), std::stoi(range[range[2].matched ? 2 : 1])};
      } else {
        to.reference_frames = Arguments::FrameRange{};
      }
    };
    image
        .add_option_function<std::string>(
            "--reference", refer,
            "The body in its known state: a file, or frames of the series, from 1 [their mean]")
        ->type_name("FILE|FIRST-LAST|mean");
    reading(image);
    rate(image);
    CLI::App& where = *image.add_option_group("Where")->require_option(0, 1);
    where.add_option("--pixels", to_.pixels, "N x N pixels, in layers for a solid [64, or 32]")
        ->type_name("N");
    points(where, "Points in the body");

    using Request = v1::ReconstructRequest;
    Fields how(image, "Algorithm", &to_.imaging);
    how.choice("--algorithm", &Request::set_algorithm,
               {{"linear", Request::ALGORITHM_LINEAR},
                {"greit", Request::ALGORITHM_GREIT},
                {"absolute", Request::ALGORITHM_ABSOLUTE},
                {"dbar", Request::ALGORITHM_DBAR}},
               "absolute and dbar give the conductivity, and the others its change [linear]");
    how.flag("--relative", &Request::set_relative, "In fractions of the background");
    how.add("--regularisation", &Request::set_regularisation,
            "From 1e-6 to 1 [chosen from the data]");
    how.flag("--segment", &Request::set_segment, "Find objects: 1 is resistive, and 2 conductive");
    how.add("--noise-figure", &Request::set_noise_figure, "For greit [0.5]");
    how.choice("--prior", &Request::set_prior,
               {{"tv", Request::PRIOR_TOTAL_VARIATION}, {"smooth", Request::PRIOR_SMOOTH}},
               "For absolute [tv]");
    how.add("--truncation-radius", &Request::set_truncation_radius,
            "For dbar [7, or less for noisy data]");
  }

  void eit_commands() {
    CLI::App& eit = group("eit", "Electrical impedance tomography");
    CLI::App& setup =
        *eit.add_subcommand("setup", "Register, inspect and delete setups")->require_subcommand(1);
    on_setup(setup, "add", add_setup, "Register a setup")
        .add_option("--name", to_.name, "A name to call it by");
    command(setup, "list", list_setups, "List the setups");
    on_setup(setup, "show", add_setup, "Describe a setup");
    on_setup(setup, "rm", remove_setup, "Delete a setup");

    interior_targets(experiment(eit, "forward", eit_forward, "Voltages, or potentials inside"))
        .require_option(0, 1);

    CLI::App& sensitivity =
        experiment(eit, "sensitivity", eit_sensitivity, "The Jacobian of the measurements");
    auto* change = sensitivity.add_option("--jvp", to_.change, "Give its product with this change")
                       ->type_name("FILE");
    sensitivity.add_option("--vjp", to_.weights, "Give the product of these weights with it")
        ->type_name("FILE")
        ->excludes(change);
    CLI::App& by =
        *sensitivity.add_option_group("By", "By default, the medium's own pixels or elements")
             ->require_option(0, 1);
    points(by, "The conductivity at points");
    by.add_option("--pixels", to_.pixels, "The conductivity of N x N pixels, in layers for a solid")
        ->type_name("N");
    by.add_option("--mesh", to_.mesh, "The conductivity of your own elements")->type_name("FILE");
    by.add_flag("--contact", to_.by_contact, "Each contact impedance");
    by.add_flag("--positions", to_.by_position, "Each electrode's position along the boundary");
    by.add_option("--inclusion", to_.by_inclusion, "The parameters of this inclusion's curve")
        ->type_name("N");

    CLI::App& fit = experiment(eit, "fit", eit_fit, "The background that explains a frame");
    fit.add_option("--reference", to_.reference, "The frame, or several to average")
        ->type_name("FILE")
        ->required();
    reading(fit);

    rate(command(eit, "frames", eit_frames, "Describe or convert a recording", "FILE",
                 "A device's file, or a table"));
    image_command(eit);
  }

  CLI::App& app_;
  Arguments& to_;
};

}  // namespace

std::optional<int> parse_arguments(int argc, char** argv, Arguments& arguments) {
  CLI::App app(
      "Solves Laplace problems in two and three dimensions with operators that a dtn server has "
      "learned.",
      "dtn");
  Grammar grammar(app, arguments);
  try {
    app.parse(argc, argv);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    // CLI11 reports what is missing first, though the cause is then a word that it does not know.
    if (error.get_name() == "RequiredError" && app.remaining_size(true) > 0) {
      app.exit(CLI::ExtrasError(app.remaining(true)));
      return kUsageError;
    }
    return app.exit(error) == 0 ? 0 : kUsageError;
  }
}

}  // namespace dtn::cli
