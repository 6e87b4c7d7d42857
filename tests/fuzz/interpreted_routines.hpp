// Stands in for the code that is compiled for the element types of a sort or a scatter.
#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "fuzz/call_memory.hpp"
#include "kiln/cpu/routine/foreign.hpp"
#include "kiln/cpu/routine/scatter.hpp"
#include "kiln/ir/interpret_routines.hpp"

namespace fuzz {

class interpreted_routine {
public:
    static void run(const detail::frame& f, int id, const detail::box& b, const detail::ir_store& store) {
        const detail::stage& s = f.p.stages[id];
        if (s.routine.code == ir::opcode::foreign)
            return run_routine(f, id, b, {detail::foreign_block, store.foreign[s.routine.option]});
        running = &s, place_type = f.p.buffers[f.p.operand(s, 0).buffer].type.element;
        run_routine(f, id, b, {s.routine.code == ir::opcode::scatter ? scatter : sort});
    }

private:
    static inline thread_local const detail::stage* running = nullptr;
    static inline thread_local element place_type = element::i64;

    static void sort(const detail::routine_block* b) {
        const element e = running->loop.element;
        const int axis = b->call.axis;
        detail::routine_operand from = b->operands[0], to = b->operands[1];
        std::vector<index> lines(b->extents, b->extents + b->rank), order(std::exchange(lines[axis], 1));
        const auto step = [&](int along, index by) {
            from.data += by * from.strides[along], to.data += by * to.strides[along];
        };
        const auto key = [&](index i) { return load(from.data + i * from.strides[axis], e); };
        const auto precedes = [&](index i, index j) {
            return b->call.option == 0 ? detail::sorts_before(e, key(i), key(j))
                                       : detail::sorts_before(e, key(j), key(i));
        };
        const bool gives_keys = b->call.code == ir::opcode::sort;
        detail::walk(b->rank, lines.data(), step, [&](const index*) {
            std::iota(order.begin(), order.end(), 0);
            std::ranges::stable_sort(order, precedes);
            for (index i = 0; i < b->result_extent; ++i)
                store(to.data + i * to.strides[axis], gives_keys ? e : element::i64,
                      gives_keys ? key(order[i]) : order[i]);
        });
    }

    static void scatter(const detail::routine_block* b) {
        scatter_runs(*b, detail::bytes_of(running->loop.element), scatter_run);
    }

    static void scatter_run(const detail::scatter_run* r) {
        const element e = running->loop.element;
        for (index i = 0; i < r->run.extent; ++i) {
            const index place = load(r->places + i * r->run.place, place_type);
            const index bin = place < 0 || place >= r->bins ? r->bins - 1 : place;
            for (index k = 0; k < r->row.extent; ++k) {
                std::byte* const to = r->targets + bin * r->bin_stride + k * r->row.target;
                const detail::word update = load(r->updates + i * r->run.update + k * r->row.update, e);
                store(to, e,
                      running->routine.option == 0
                          ? update
                          : detail::pointwise_result(ir::opcode::add, e, e, load(to, e), update, 0));
            }
        }
    }
};

}  // namespace fuzz
