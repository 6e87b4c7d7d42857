#pragma once

#include "kiln/ir/builder.hpp"
#include "kiln/ir/scalar.hpp"

namespace kiln::KILN_DETAIL {

constexpr bool has_halves(const ir_store& store) {
    int id = 0;
    while (id < store.types.count && !is_half(store.types.items[id].element)) ++id;
    return id < store.types.count;
}

/// For each f32 value that only moves f16 or bf16 elements, the value that it rounds back to.
class narrow_twins {
public:
    constexpr ir::value of(ir::value v) const {
        return v.id() < twins_.size() ? twins_[v.id()] : ir::value();
    }

    constexpr void set(ir::value v, ir::value twin) {
        if (twins_.size() <= v.id()) twins_.resize(v.id() + 1);
        twins_[v.id()] = twin;
    }

    /// Repeats a view or a `concat` on the twins of its operands. A fill is rounded, as it would be later.
    constexpr ir::value repeat(ir::operation op) const {
        const ir::value first = of(op.source(0));
        if (!first) return {};
        const element e = first.element();
        list<ir::value> sources{first};
        for (int i = 1; i < op.operand_count(); ++i) {
            const bool is_data = op.code() == ir::opcode::concat;
            sources.push_back(is_data ? of(op.source(i)) : op.source(i));
            if (is_data && (!sources[i] || sources[i].element() != e)) return {};
        }
        list<index> attributes;
        for (int i = 0; i < op.attribute_count(); ++i) attributes.push_back(op.attribute(i));
        if (op.code() == ir::opcode::shift) attributes[3] = round_to(e, attributes[3]);
        return ir::builder(op).make(op.code(), sources, with_element(op.result().type(), e), attributes);
    }

private:
    list<ir::value> twins_;
};

}  // namespace kiln::KILN_DETAIL

namespace kiln::passes {

/// Where f16 or bf16 elements are widened, only moved, and narrowed again, moves them as they are, so that
/// they keep their bits. Widens after a reshape, which then needs no copy. Leaves unused views behind.
constexpr void narrow_copies(ir::function f) {
    using enum ir::opcode;
    if (!detail::has_halves(store_of(f))) return;
    detail::narrow_twins twins;
    ir::walk(f, [&](ir::operation op) {
        const ir::opcode code = op.code();
        if (code == cast && detail::is_half(op.source(0).element()))
            return twins.set(op.result(), op.source(0));
        if (code == cast) {
            const ir::value twin = twins.of(op.source(0));
            if (twin && twin.element() == op.result().element()) ir::replace(op, {twin});
            return;
        }
        const ir::value twin = ir::is_view(code) || code == concat ? twins.repeat(op) : ir::value();
        if (!twin) return;
        twins.set(op.result(), twin);
        if (code != reshape || op.source(0).defining_op().code() != cast) return;
        const ir::value wide = ir::builder(op).make(cast, {twin}, op.result().type());
        twins.set(wide, twin);
        ir::replace(op, {wide});
    });
}

}  // namespace kiln::passes
