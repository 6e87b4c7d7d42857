#pragma once

#include "kiln/passes/bind_call_vars.hpp"
#include "kiln/passes/drop_dead.hpp"
#include "kiln/passes/fold_constants.hpp"
#include "kiln/passes/inline_calls.hpp"
#include "kiln/passes/narrow_copies.hpp"
#include "kiln/passes/share_duplicates.hpp"

namespace kiln::passes {

/// Leaves one function of one block, with no calls, no duplicates and no dead work. Stops at an error.
constexpr void simplify(ir::module& m) {
    if (m.error().empty()) bind_call_vars(m);
    if (m.error().empty()) inline_calls(m);
    if (!m.error().empty() || !m.entry()) return;
    fold_constants(m.entry());
    narrow_copies(m.entry());
    share_duplicates(m.entry());
    drop_dead(m.entry());  // last: the others leave orphans
}

}  // namespace kiln::passes
