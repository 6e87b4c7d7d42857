// The life of each buffer, and which ones write over a dead operand.
#pragma once

#include "kiln/ir/reuse.hpp"
#include "kiln/schedule/in_place.hpp"
#include "kiln/schedule/program.hpp"

namespace kiln::KILN_DETAIL {

/// Calls `f(buffer)` for each buffer that a sweep loads from or takes indices from.
template <class Program, class F>
constexpr void for_each_read(const Program& p, const sweep& w, F f) {
    for (int i = 0; i < w.stages; ++i) {
        const stage& s = p.stages[w.first_stage + i];
        for (int k = 0; k < s.loads; ++k) {
            const stage_operand& load = p.operand(s, k);
            f(load.buffer);
            for (int axis = 0; axis < p.buffers[load.buffer].type.rank; ++axis)
                for (int chain = load.at[axis].chain; chain != none; chain = p.steps[chain].previous)
                    if (p.steps[chain].kind == step_kind::lookup) f(static_cast<int>(p.steps[chain].a));
        }
    }
}

constexpr void find_lifetimes(program& p) {
    for (int i = 0; i < p.sweeps.size(); ++i)
        for_each_read(p, p.sweeps[i], [&](int id) { p.buffers[p.base_of(id)].last_sweep = i; });
}

/// Writes steps that fill buffers as a function with one operation each, and asks the IR's analysis which
/// operand each may overwrite.
class reuse_graph {
public:
    constexpr explicit reuse_graph(program& p) : program_(p), value_of_(p.buffers.size()) {}

    constexpr void add_argument(int id) { define(id, function_.add_argument(program_.buffers[id].type)); }

    /// `for_each_read(f)` calls `f(buffer)`, and `is_in_place(buffer)` says whether the step may overwrite
    /// it.
    template <class ForEachRead, class IsInPlace>
    constexpr void add_step(int written, ForEachRead for_each_read, IsInPlace is_in_place) {
        const ir::type t = program_.buffers[written].type;
        list<ir::value> operands;
        list<index> in_place;
        for_each_read([&](int read) {
            const int id = program_.base_of(read);
            if (!value_of_[id] || operands.find(value_of_[id]) != none) return;
            operands.push_back(value_of_[id]);
            in_place.push_back(program_.buffers[id].type == t && is_in_place(id) ? 1 : 0);
        });
        define(written, ir::builder(function_.body()).make(ir::opcode::sweep, operands, t, in_place));
    }

    /// Gives the buffer the storage of its best operand, if it has one. Buffers are taken in their steps'
    /// order.
    constexpr void reuse(int id) {
        const ir::operation op = value_of_[id].defining_op();
        buffer& own = program_.buffers[id];
        for (int i = 0; i < op.operand_count() && own.kind == buffer_kind::whole; ++i)
            program_.notes.push_back(
                {id, buffer_of_[op.source(i).id()], ir::can_overwrite(op.source(i), op.result())});
        if (const ir::value best = ir::best_output(op)) {
            own.home = program_.buffers[buffer_of_[best.id()]].home;
            program_.buffers[own.home].last_sweep = static_cast<int>(greater_of(own.sweep, own.last_sweep));
        }
    }

private:
    constexpr void define(int id, ir::value v) { value_of_[id] = v, buffer_of_.push_back(id); }

    program& program_;
    ir::module module_;
    ir::function function_ = module_.add_function("steps");
    list<ir::value> value_of_;
    list<int> buffer_of_;
};

constexpr index as_symbolic(index size) { return size; }

/// The steps are the sweeps.
constexpr void reuse_whole_buffers(program& p) {
    list<int> written(p.sweeps.size());
    bool has_whole = false;
    for (int id = 0; id < p.buffers.size(); ++id) {
        const buffer& b = p.buffers[id];
        if (b.sweep != none && !b.is_tile()) written[b.sweep] = id;
        has_whole = has_whole || b.kind == buffer_kind::whole;
    }
    if (!has_whole) return;
    reuse_graph graph(p);
    for (int k = 0; k < p.arguments; ++k) graph.add_argument(k);
    for (int i = 0; i < p.sweeps.size(); ++i)
        graph.add_step(
            written[i], [&](auto f) { for_each_read(p, p.sweeps[i], f); },
            [&](int id) { return in_place_test(p, id, written[i], as_symbolic).passes(); });
    for (const int id : written)
        if (p.buffers[id].kind == buffer_kind::whole) graph.reuse(id);
}

/// The steps are a sweep's stages. Without a halo, buffers that are tiled alike hold the same part. A product
/// may run later than its place, with its epilogue, so its sweep is left alone.
constexpr void reuse_tile_buffers(program& p, const sweep& w) {
    if (w.tile_buffers < 2 || w.uneven != 0 || w.product != none) return;
    reuse_graph graph(p);
    list<int> candidates;
    for (int i = w.first_stage; i < w.first_stage + w.stages; ++i) {
        const stage& s = p.stages[i];
        const int written = p.operand(s, s.loads).buffer;
        const buffer& b = p.buffers[written];
        const bool may_overwrite =
            b.is_plain_tile() && b.axis == none && s.stores == 1 && s.kind <= stage_kind::reduce;
        const auto reads = [&](auto f) {
            for (int k = 0; k < s.loads; ++k) f(p.operand(s, k).buffer);
        };
        graph.add_step(written, reads, [&](int id) {
            return may_overwrite && p.buffers[id].tiled == b.tiled && p.buffers[id].axis == none &&
                   in_place_test(p, id, written, as_symbolic).passes_in(s);
        });
        if (may_overwrite) candidates.push_back(written);
    }
    for (const int id : candidates) graph.reuse(id);
}

/// Tiles whose lives do not meet take turns in one part of the scratch, so that less of the cache is needed.
constexpr void share_tile_rooms(program& p, const sweep& w) {
    if (w.tile_buffers < 3 || w.product != none || w.stages > 64) return;
    list<std::uint64_t> lives(p.buffers.size());  // a bit for each stage
    for (int i = 0; i < w.stages; ++i) {
        const stage& s = p.stages[w.first_stage + i];
        for (int k = 0; k < s.operands(); ++k) {
            const int tile = p.tile_under(p.operand(s, k).buffer);
            if (tile == none) continue;
            std::uint64_t& life = lives[p.buffers[tile].home];
            const std::uint64_t now = std::uint64_t{1} << i;
            life = life == 0 ? now : 2 * now - (life & (0 - life));
        }
    }
    list<int> rooms;
    for (int id = 0; id < p.buffers.size(); ++id) {
        if (lives[id] == 0) continue;
        int at = 0;
        while (at < rooms.size() && (lives[rooms[at]] & lives[id]) != 0) ++at;
        if (at == rooms.size())
            rooms.push_back(id);
        else
            p.buffers[id].room = rooms[at], lives[rooms[at]] |= lives[id];
    }
}

constexpr void reuse_buffers(program& p) {
    if (p.loops.empty()) reuse_whole_buffers(p);
    for (const sweep& w : p.sweeps) reuse_tile_buffers(p, w), share_tile_rooms(p, w);
}

/// The same test as for the workspace, on the supposition that all run-time extents are equal. It then holds
/// for any call in which the argument and the result span a sweep of one stage.
constexpr void find_overwritable_arguments(program& p) {
    const auto alike = [](index size) { return ir::is_constant(size) ? size : symbol_at(0); };
    for (int i = 0; i < p.results; ++i) {
        buffer& result = p.buffers[p.result_buffer(i)];
        for (int k = 0; k < lesser_of(p.arguments, 64) && p.sweeps[result.sweep].stages == 1; ++k) {
            const buffer& argument = p.buffers[k];
            if (argument.type.rank == result.type.rank && argument.last_sweep <= result.sweep &&
                p.stages[p.sweeps[result.sweep].first_stage].kind == stage_kind::map &&
                in_place_test(p, k, p.result_buffer(i), alike).passes())
                result.overwritable |= std::uint64_t{1} << k;
        }
    }
}

/// A result that only reshapes a stored value is a copy of it, which has nothing to do if the value is
/// computed in the output.
constexpr void find_values_in_results(program& p) {
    for (const stage& s : p.stages) {
        if (!s.is_copy) continue;
        const buffer &view = p.buffers[p.operand(s, 0).buffer], &result = p.buffers[p.operand(s, 1).buffer];
        if (view.kind != buffer_kind::reshaped || result.kind != buffer_kind::result ||
            view.value != result.value)
            continue;
        if (buffer& source = p.buffers[static_cast<int>(view.source)];
            source.kind == buffer_kind::whole && p.loops.empty())
            source.lies_in = static_cast<int>(result.source);
    }
}

}  // namespace kiln::KILN_DETAIL
