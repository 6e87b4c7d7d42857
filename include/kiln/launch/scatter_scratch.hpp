#pragma once

#include "kiln/launch/sizes.hpp"

namespace kiln::KILN_DETAIL {

/// In bytes, for any block of the stage. Its loop is the type of the updates.
constexpr index scatter_scratch(const stage&, const ir::type& /*result*/, size_values) { return 0; }

}  // namespace kiln::KILN_DETAIL
