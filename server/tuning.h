// Settings of the whole process that suit a server of matrices.
#pragma once

namespace dtn::server {

void tune_process();

}  // namespace dtn::server
