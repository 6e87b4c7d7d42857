// kiln's elementwise functions on single numbers, by their names in the code that is written.
#pragma once

#include <array>
#include <optional>

#include "array.hpp"

namespace importer {

/// Nothing for a function that is not listed, or for operands at which it has a special case.
std::optional<double> evaluate(std::string_view function, const std::array<double, 3>& operands);
/// For integers and bools. The result wraps at 64 bits.
std::optional<index> evaluate(std::string_view function, const std::array<index, 3>& operands);

}  // namespace importer
