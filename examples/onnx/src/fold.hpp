// Exporters compute shapes with ordinary operators, so arithmetic on a few known numbers is done at import.
// Each function is given `result`, the call of kiln's `function`. It gives the same numbers as a constant if
// it can compute them, and otherwise `result`.
#pragma once

#include "program.hpp"

namespace importer {

/// For an elementwise function or operator. A unary minus is "negate".
term fold(std::string_view function, const std::vector<term>& operands, const term& result);
term fold_reduction(std::string_view function, const term& x, const dims& axes, const term& result);
term fold_cumsum(const term& x, index axis, const term& result);

}  // namespace importer
