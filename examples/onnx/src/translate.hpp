#pragma once

#include "model.hpp"
#include "program.hpp"

namespace importer {

/// Fills `out` from a model. An input that has `data` is a constant. It
/// goes on past a fault, and throws one message that lists them all.
void translate(const model& source, program& out);

}  // namespace importer
