// A mistake in the user's arguments or files, found before the server is asked.
#pragma once

#include "formats/failure.h"

namespace dtn::cli {

using formats::excerpt;
using formats::Failure;

}  // namespace dtn::cli
