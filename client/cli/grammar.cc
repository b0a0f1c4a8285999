// The commands and their flags.

#include <CLI/CLI.hpp>

#include "client/cli/commands/commands.h"

namespace dtn::cli {
namespace {

constexpr int kUsageError = 2;
constexpr const char* kSmoothHelp = "Take polygons as the closed splines through their vertices";

class Grammar {
 public:
  Grammar(CLI::App& app, Arguments& arguments) : app_(app), to_(arguments) {
    app.require_subcommand(1)->fallthrough()->set_version_flag("--version", DTN_VERSION);
    app.add_option("--server", to_.server, "The server's HOST:PORT")
        ->envname("DTN_SERVER")
        ->capture_default_str();
    app.add_flag("--local", to_.local, "Start a private server for this one command");
    auto* json = app.add_flag("--json", to_.json, "Print one JSON object");
    app.add_flag("--csv", to_.csv, "Print CSV")->excludes(json);
    app.add_option("-o,--output", to_.output, "Write to a file, in the format of its extension")
        ->type_name("FILE");
    domain_commands();
    training_commands();
    query_commands();
  }

 private:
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
  CLI::App& on_operator(const std::string& name, Command run, const std::string& help) {
    CLI::App& added = on_domain(app_, name, run, help);
    added.add_option("--tol", to_.tolerance, "The relative error to meet [aim at 1e-8]")
        ->group("Training");
    added.add_option("--nodes", to_.nodes, "A count of even nodes, or a file of your own [256]")
        ->type_name("N|FILE")
        ->group("Training");
    return added;
  }

  void boundary_data(CLI::App& query) {
    CLI::App& data = *query.add_option_group("Boundary data")->require_option(1);
    data.add_option("--g", to_.g, "A formula in x and y; repeat it for a batch")
        ->type_name("EXPR")
        ->allow_extra_args(false);
    data.add_option("--values", to_.values, "Values at the nodes, or rows of x, y and value")
        ->type_name("FILE");
  }

  CLI::Option* points(CLI::App& query, const std::string& help) {
    return query.add_option("--at", to_.at, help + ": a file or X,Y; may be repeated")
        ->type_name("POINTS")
        ->allow_extra_args(false);
  }

  void domain_commands() {
    CLI::App& domain = group("domain", "Register, inspect and delete shapes");
    CLI::App& add =
        command(domain, "add", add_domain, "Register a shape", "FILE", "JSON, or rows of x, y");
    add.add_option("--name", to_.name, "A name to call it by");
    add.add_flag("--smooth", to_.smooth, kSmoothHelp);
    command(domain, "list", list_domains, "List the domains");
    on_domain(domain, "show", show_domain, "Describe a domain");
    on_domain(domain, "rm", remove_domain, "Delete a domain with its jobs and operators");
  }

  void training_commands() {
    on_operator("train", train, "Train a domain's operator")
        .add_flag("--no-wait", to_.no_wait, "Print the job and return at once")
        ->excludes(app_.get_option("--local"));
    CLI::App& job = group("job", "Follow and cancel training");
    command(job, "list", list_jobs, "List the jobs");
    command(job, "watch", watch_job, "Wait for a job", "JOB", "Its id");
    command(job, "cancel", cancel_job, "Stop a job", "JOB", "Its id");
    CLI::App& operators = group("operator", "List and delete trained operators");
    command(operators, "list", list_operators, "List the operators");
    command(operators, "rm", remove_operator, "Delete an operator", "OPERATOR", "Its id");
  }

  void query_commands() {
    on_operator("nodes", nodes, "Where values are given and flux is returned");

    CLI::App& inside = on_operator("interior", interior, "The solution inside the domain");
    boundary_data(inside);
    CLI::App& targets = *inside.add_option_group("Targets")->require_option(1);
    points(targets, "Points in the domain");
    targets.add_option("--grid", to_.grid, "N x N pixels over the domain; NaN outside")
        ->type_name("N");
    inside.add_flag("--gradient", to_.gradient, "Give the gradient too");

    CLI::App& normal = on_operator("flux", flux, "The outward normal derivative on the boundary");
    boundary_data(normal);
    auto* at = points(normal, "Boundary points, in place of the nodes");
    normal.add_flag("--total", to_.total, "Give the total through each loop instead")->excludes(at);

    points(on_operator("matrix", matrix, "The matrix from values at the nodes to flux"),
           "Boundary points for its rows");
    on_operator("spectrum", spectrum, "The lowest eigenvalues of the Dirichlet-to-Neumann map")
        .add_option("--count", to_.count, "How many")
        ->required();
  }

  CLI::App& app_;
  Arguments& to_;
};

}  // namespace

std::optional<int> parse_arguments(int argc, char** argv, Arguments& arguments) {
  CLI::App app(
      "Solves Laplace problems on 2-D domains with operators that a dtn server has learned.",
      "dtn");
  Grammar grammar(app, arguments);
  try {
    app.parse(argc, argv);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kUsageError;
  }
}

}  // namespace dtn::cli
