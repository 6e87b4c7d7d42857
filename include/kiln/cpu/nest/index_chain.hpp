// Index chains as code.
#pragma once

#include "kiln/cpu/code.hpp"
#include "kiln/util/unrolled.hpp"

namespace kiln::KILN_DETAIL {

template <index Size>
[[gnu::always_inline]] inline index size_of([[maybe_unused]] const locator& at) {
    if constexpr (ir::is_constant(Size))
        return Size;
    else
        return at.size.known[std::integral_constant<int, position_of(Size)>::value];
}

/// As `locator::follow`.
template <class Program, int Chain>
[[gnu::always_inline]] inline run follow_chain([[maybe_unused]] const locator& at, index i) {
    if constexpr (Chain == none) {
        return {i, 1, endless};
    } else {
        constexpr const index_step& step = Program::lists.steps[Chain];
        const run r = follow_chain<Program, step.previous>(at, i);
        if (r.is_outside != 0) return r;
        const index a = size_of<step.a>(at);
        if constexpr (step.kind == step_kind::affine)
            return {r.position * a + size_of<step.b>(at), r.slope * a, r.length};
        else if constexpr (step.kind == step_kind::border)
            return through_border(r, step.mode, a);
        else if constexpr (step.kind == step_kind::divide)
            return through_division(r, a);
        else
            return {at.table(a, size_of<Program::lists.buffers[step.a].type.extents[0]>(at))(r.position), 0,
                    r.slope == 0 ? r.length : 1};
    }
}

/// A `mapped_level::period`.
template <class Program, int Chain>
[[gnu::always_inline]] inline index period_of([[maybe_unused]] const locator& at) {
    constexpr const index_step& last = Program::lists.steps[Chain];
    if constexpr (last.kind == step_kind::divide && is_affine(Program::view, {none, last.previous}))
        return follow_chain<Program, last.previous>(at, 0).slope == 1 ? size_of<last.a>(at) : 0;
    else
        return 0;
}

/// A `mapped_level::cycle`. A `roll` or a `neighbor` wraps too, but its loop's `Extent` is its source's.
template <class Program, int Chain, index Extent>
[[gnu::always_inline]] inline index cycle_of([[maybe_unused]] const locator& at) {
    constexpr const index_step& last = Program::lists.steps[Chain];
    if constexpr (last.kind == step_kind::border && last.mode == ir::border_mode::wrap && last.a != Extent &&
                  is_affine(Program::view, {none, last.previous}))
        return size_of<last.a>(at);
    else
        return 0;
}

/// In a tile buffer, a position counts from the part that is held.
template <class Program, int Buffer, int Axis>
[[gnu::always_inline]] inline index slot_in([[maybe_unused]] const frame& f, index position) {
    constexpr int tile = Program::lists.tile_under(Buffer);
    if constexpr (tile != none && has_axis(Program::lists.buffers[tile == none ? 0 : tile].tiled, Axis)) {
        constexpr const buffer& held = Program::lists.buffers[tile];
        constexpr int slot = held.slot;
        if (f.regions == nullptr) return position;
        position -= f.regions[slot].along[Axis].start;
        if (position < 0) position += size_of<held.type.extents[Axis]>(f);
    }
    return position;
}

template <class Program, int Buffer, int Axis, int Chain>
[[gnu::always_inline]] inline run slots_along(const frame& f, index i) {
    run r = follow_chain<Program, Chain>(f, i);
    r.position = slot_in<Program, Buffer, Axis>(f, r.position);
    return r;
}

/// A `mapped_level::locate`.
template <class Program, int Buffer, int Axis, int Chain>
KILN_LAUNCHER run locate_in(const frame& f, index i) {
    return slots_along<Program, Buffer, Axis, Chain>(f, i);
}

}  // namespace kiln::KILN_DETAIL
