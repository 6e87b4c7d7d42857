#pragma once

#include "model.hpp"
#include "program.hpp"

namespace importer {

/// Fills `out` from a model. An input that has `data` is a constant. It
/// goes on past a fault, and throws one message that lists them all. `on_node` is told of each node of the
/// main graph.
void translate(const model& source, program& out, const std::function<void(index node)>& on_node);

}  // namespace importer
