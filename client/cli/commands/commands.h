// One function for each command.
#pragma once

#include "client/cli/arguments.h"

namespace dtn::cli {

Output check_health(Session& session, const Arguments& arguments);

Output add_domain(Session& session, const Arguments& arguments);
Output list_domains(Session& session, const Arguments& arguments);
Output show_domain(Session& session, const Arguments& arguments);
Output remove_domain(Session& session, const Arguments& arguments);

Output train(Session& session, const Arguments& arguments);
Output list_jobs(Session& session, const Arguments& arguments);
Output watch_job(Session& session, const Arguments& arguments);
Output cancel_job(Session& session, const Arguments& arguments);
Output list_operators(Session& session, const Arguments& arguments);
Output show_operator(Session& session, const Arguments& arguments);
Output remove_operator(Session& session, const Arguments& arguments);

Output nodes(Session& session, const Arguments& arguments);
Output interior(Session& session, const Arguments& arguments);
Output flux(Session& session, const Arguments& arguments);
Output matrix(Session& session, const Arguments& arguments);
Output spectrum(Session& session, const Arguments& arguments);
Output poisson(Session& session, const Arguments& arguments);

Output add_setup(Session& session, const Arguments& arguments);
Output list_setups(Session& session, const Arguments& arguments);
Output remove_setup(Session& session, const Arguments& arguments);

Output eit_forward(Session& session, const Arguments& arguments);
Output eit_sensitivity(Session& session, const Arguments& arguments);
Output eit_fit(Session& session, const Arguments& arguments);
Output eit_frames(Session& session, const Arguments& arguments);
Output eit_image(Session& session, const Arguments& arguments);

}  // namespace dtn::cli
