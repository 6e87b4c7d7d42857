// A call's sizes, and the checks on them.
#pragma once

#include "kiln/launch/locate.hpp"
#include "kiln/util/unrolled.hpp"

namespace kiln::KILN_DETAIL {

/// The lengths of a program's lists, or more than any list's length if it is made at run time.
struct program_room {
    int sizes, checks, extents, buffers, stages, sweeps, arguments, results, index_checks;
};

constexpr program_room room_of(const program_view& p) {
    return {p.sizes.size(),  p.checks.size(), p.extents.size(), p.buffers.size(),     p.stages.size(),
            p.sweeps.size(), p.arguments,     p.results,        p.index_checks.size()};
}

[[noreturn, gnu::cold, gnu::noinline]] inline void fail_to_address() {
    fail("kernel: the size of a result or a stored value overflows the address space");
}

[[gnu::always_inline]] constexpr index checked_product(index a, index b) {
    index product = 0;
    if (__builtin_mul_overflow(a, b, &product) || product > INT64_MAX >> 8) fail_to_address();
    return product;
}

[[gnu::noinline]] constexpr void enforce_sizes(const program_view& p, size_values size) {
    enforce(p.checks, p.types, size);
}

/// A slice takes several, and each is ten times as quick when it is written out.
inline constexpr int most_unrolled_sizes = 96;

/// Fills `known` from eight `integers` for each argument. Returns whether every check holds, and the extents
/// are so modest that no product of them can overflow.
template <class Program>
[[gnu::always_inline]] constexpr bool find_sizes(const index* integers, index* known) {
    const program_view& p = Program::view;
    const size_values size{known};
    constexpr auto for_each_size = for_each_below<Program::room.sizes, most_unrolled_sizes>;
    for_each_size(
        p.sizes.count, [](int i) { return Program::view.sizes.items[i].kind == size_kind::input; },
        [&](int i) KILN_FOLDED { known[i] = integers[p.sizes.items[i].a]; });
    for_each_size(
        p.sizes.count, [](int i) { return Program::view.sizes.items[i].kind != size_kind::input; },
        [&](int i)
            KILN_FOLDED { known[i] = evaluate_size(p.sizes.items, p.sizes.items[i], integers, size); });
    bool all_hold = true;
    for_each_below<Program::room.checks>(p.checks.count, [&](int i) KILN_FOLDED {
        const size_check& check = p.checks.items[i];
        all_hold = all_hold && holds(check.test, size(check.a), size(check.b));
    });
    std::uint64_t bits = 0;
    for_each_below<Program::room.extents, most_unrolled_sizes>(p.extents.count, [&](int i) KILN_FOLDED {
        bits |= static_cast<std::uint64_t>(size(p.extents.items[i]));
    });
    return all_hold && bits < p.modest_extent;
}

/// Calls `f(id)` for each buffer that passes `Test`.
template <class Program, auto Test, class F>
[[gnu::always_inline]] constexpr void for_each_buffer(const F& f) {
    for_each_below<Program::room.buffers>(
        Program::view.buffers.count, [](int id) { return Test(Program::view.buffers.items[id]); }, f);
}

template <buffer_kind Kind>
constexpr bool is_of_kind(const buffer& b) {
    return b.kind == Kind;
}

constexpr bool is_tile(const buffer& b) { return b.is_tile(); }

/// Calls `f(axis)` from the last axis to the first. A constant rank leaves no loop.
template <class F>
[[gnu::always_inline]] constexpr void for_each_axis(const ir::type& t, const F& f) {
#pragma GCC unroll 8
    for (int axis = t.rank - 1; axis >= 0; --axis) f(axis);
}

/// The elements of some of the axes. It wraps unless the extents are modest.
[[gnu::always_inline]] constexpr std::uint64_t elements_of(const ir::type& t, size_values size,
                                                           axis_set among = ~0U) {
    std::uint64_t count = 1;
    for_each_axis(t, [&](int axis) KILN_FOLDED {
        if (has_axis(among, axis)) count *= static_cast<std::uint64_t>(size(t.extents[axis]));
    });
    return count;
}

/// Sets row-major strides, but with the axis `innermost` moved there if there is one. Returns the bytes.
[[gnu::always_inline]] constexpr index lay_out_densely(const ir::type& t, size_values size, memory& m,
                                                       int innermost = none) {
    index bytes = bytes_of(t.element);
    const auto add = [&](int axis) KILN_FOLDED {
        m.strides[axis] = bytes;
        bytes = checked_product(bytes, size(t.extents[axis]));
    };
    if (innermost != none) add(innermost);
    for_each_axis(t, [&](int axis) KILN_FOLDED {
        if (axis != innermost) add(axis);
    });
    return bytes;
}

}  // namespace kiln::KILN_DETAIL
