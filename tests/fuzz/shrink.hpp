#pragma once

#include <functional>

#include "fuzz/trial.hpp"

namespace fuzz {

/// Says what is wrong with a valid trial, or nothing.
using checker = std::function<std::string(const trial&)>;

/// A failing trial that no single cut leaves failing: fewer steps, smaller extents, a simpler call.
trial shrink(trial failing, const checker& check);

}  // namespace fuzz
