#pragma once

#include "kiln/ir/module.hpp"

namespace kiln::passes {

/// Removes operations whose results are all unused, and keeps the order of the rest. An operation without
/// results stays. One backward walk.
constexpr void drop_dead(ir::function f) {
    detail::ir_store& store = store_of(f);
    detail::list<int> last_ops;
    for (const ir::block b : f.blocks()) last_ops.push_back(b.back().id());
    for (; !last_ops.empty(); last_ops.pop_back()) {
        for (int id = last_ops.back(); id != detail::none; id = store.operations.items[id].previous) {
            const ir::operation op(&store, id);
            if (store.operations.items[id].results > 0 && !op.is_used()) op.erase();
        }
    }
}

}  // namespace kiln::passes
