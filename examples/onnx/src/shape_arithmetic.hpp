// Exporters compute shapes with ordinary operators. Where those hold open extents, their formulas are
// followed here, so that the result can still be a shape.
#pragma once

#include "node.hpp"

namespace importer {

/// A tensor of these integers, which is a constant unless one is open.
term extents_term(program& home, const dims& numbers, const dims& shape, element type = element::i64);

/// Fills `n.more_outputs`, if an input holds open extents and the operator's results follow from them.
bool follow_extents(node& n, const operator_row& row);

}  // namespace importer
