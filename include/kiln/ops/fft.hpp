// Fourier transforms along one axis, with NumPy's signs and scaling.
#pragma once

#include "kiln/ops/fft_passes.hpp"
#include "kiln/ops/stencil.hpp"

namespace kiln {
namespace KILN_DETAIL {

/// Reports a length that no transform takes.
constexpr bool is_transform_length(op_site& at, index n) {
    if (!ir::is_constant(n)) {
        at.report("the length must be a constant; give it as one, such as 512_c in a shape");
        return false;
    }
    index rest = n;
    for (const index factor : {2, 3, 5})
        while (rest > 1 && rest % factor == 0) rest /= factor;
    if (rest != 1) at.report("the length ", n, " is not a product of 2s, 3s and 5s");
    return rest == 1;
}

/// With parts of one float type and one shape.
constexpr complex conformed(op_site& at, const complex& z) {
    const element e = float_for(common_element(z.re, z.im));
    const ir::type t = broadcast_shapes(at, traced_type(z.re), traced_type(z.im));
    const auto part = [&](const value& x) { return fusable(as_tensor(at.spread(converted(at, x, e), t))); };
    return {part(z.re), part(z.im)};
}

constexpr complex swapped(const complex& z) { return {z.im, z.re}; }

constexpr complex checked_transform(const char* name, const complex& given, index axis, bool is_inverse) {
    op_site at(name, given.re, given.im);
    const complex z = conformed(at, given);
    const int a = at.axis(axis, rank_in(z.re));
    if (a == none || !is_transform_length(at, traced_type(z.re).extents[a])) return {at.own(z.re), z.im};
    if (!is_inverse) return transformed(at, z, a);
    const double scale = 1 / static_cast<double>(traced_type(z.re).extents[a]);
    return swapped(transformed(at, swapped(z), a)) * scale;
}

/// With `m = conj(mirror)`, this is `z + m - i w (z - m)`. It turns the transform of a real signal's pairs of
/// samples, taken as complex numbers, into twice that of the signal. With `-conj(w)` it goes back.
constexpr complex untangled(const complex& z, const complex& mirror, const complex& w) {
    const value p = z.im + mirror.im, q = mirror.re - z.re;
    return {z.re + mirror.re + p * w.re - q * w.im, z.im - mirror.im + p * w.im + q * w.re};
}

constexpr complex flipped(op_site& at, const complex& z, int axis) {
    return {flipped(at, z.re, only_axis(axis)), flipped(at, z.im, only_axis(axis))};
}

constexpr complex transformed_in_pairs(op_site& at, const value& signal, int given_axis, index n) {
    const index half = n / 2;
    const lane_order order(traced_type(signal), given_axis, half);
    const int axis = order.axis;
    value x = order.arranged(signal);
    if (order.crosses)
        x = joined(at, {strided(at, x, axis, 0, half, 1), strided(at, x, axis, half, half, 1)}, axis, false);
    const complex pairs{strided(at, x, axis, 0, half, 2), strided(at, x, axis, 1, half, 2)};
    // The first bin must follow the last. A border does that too, but costs a copy.
    complex ring;
    if (order.folds || half == 1 || rank_in(x) == max_rank) {
        const complex z = transformed(at, pairs, axis);
        ring = {shifted(at, z.re, axis, 0, half + 1, border::wrap),
                shifted(at, z.im, axis, 0, half + 1, border::wrap)};
    } else {
        ring = part_of(at, transformed_in_passes(at, pairs, axis, true), axis, 0, half + 1);
    }
    const complex w = unit_roots(at, element_in(x), {n, 1, 1, half + 1, rank_in(x) - 1 - axis});
    complex bins = untangled(ring, flipped(at, ring, axis), w) * 0.5;
    if (order.crosses) bins = side_by_side(at, bins, axis);
    return {order.restored(bins.re), order.restored(bins.im)};
}

/// The spectrum has `n / 2 + 1` bins, and is real at both ends.
constexpr value restored_in_pairs(op_site& at, const complex& spectrum, int given_axis, index n) {
    const index half = n / 2;
    const ir::type t = with_extent(traced_type(spectrum.re), given_axis, n);
    const lane_order order(t, given_axis, half);
    const int axis = order.axis;
    complex bins{order.arranged(spectrum.re), order.arranged(spectrum.im)};
    if (order.crosses) bins = side_by_side(at, bins, axis);
    const complex w = unit_roots(at, element_in(bins.re), {n, 1, 1, half, t.rank - 1 - axis});
    complex z =
        untangled(part_of(at, bins, axis, 0, half), part_of(at, bins, axis, half, half, -1), {-w.re, w.im});
    if (!order.folds) z = side_by_side(at, z, axis);
    const complex pairs = swapped(transformed(at, swapped(z), axis));
    const complex scaled =
        complex{order.restored(pairs.re), order.restored(pairs.im)} * (1 / static_cast<double>(n));
    return at.view(ir::opcode::reshape, joined(at, {scaled.re, scaled.im}, given_axis + 1, true), t);
}

/// From all `n` bins, of which the later ones mirror the earlier.
constexpr value restored_in_full(op_site& at, const complex& spectrum, int axis, index n) {
    const index mirrored = (n - 1) / 2;
    const complex rest = conj(part_of(at, spectrum, axis, mirrored, mirrored, -1));
    const complex all{joined(at, {spectrum.re, rest.re}, axis, false),
                      joined(at, {spectrum.im, rest.im}, axis, false)};
    return transformed(at, swapped(all), axis).im * (1 / static_cast<double>(n));
}

}  // namespace KILN_DETAIL

/// The extent of `axis` must be a constant whose factors are 2, 3 and 5.
constexpr complex fft(const complex& z, detail::any_integer axis = -1) {
    return detail::checked_transform("fft", z, axis, false);
}
constexpr complex fft(const value& x, detail::any_integer axis = -1) { return fft(complex{x}, axis); }

/// The inverse of `fft`, which divides by the length.
constexpr complex ifft(const complex& z, detail::any_integer axis = -1) {
    return detail::checked_transform("ifft", z, axis, true);
}
constexpr complex ifft(const value& x, detail::any_integer axis = -1) { return ifft(complex{x}, axis); }

/// The first `n / 2 + 1` bins of the transform of `n` real samples.
constexpr complex rfft(const value& x, detail::any_integer axis = -1) {
    detail::op_site at("rfft", x);
    const int a = at.axis(axis, detail::rank_in(x));
    if (a == detail::none) return {at.own(x), x};
    const index n = traced_type(x).extents[a];
    if (!detail::is_transform_length(at, n)) return {at.own(x), x};
    const value signal = detail::fusable(detail::as_tensor(detail::as_float("rfft", at.own(x))));
    if (n % 2 == 0) return detail::transformed_in_pairs(at, signal, a, n);
    return detail::part_of(at, detail::transformed(at, detail::conformed(at, {signal}), a), a, 0, n / 2 + 1);
}

/// The `n` real samples whose `rfft` is `z`, which is cut to `n / 2 + 1` bins or continued with zeros. The
/// imaginary parts that no real signal could give are ignored.
constexpr value irfft(const complex& z, const size& n, detail::any_integer axis = -1) {
    detail::op_site at("irfft", z.re, z.im, n);
    const complex given = detail::conformed(at, z);
    const int a = at.axis(axis, detail::rank_in(given.re));
    const index length = symbol_of(n);
    if (a == detail::none || !detail::is_transform_length(at, length)) return at.own(given.re);
    const index bins = length / 2 + 1;
    const value inner = detail::shifted(at, given.im, a, 1, (length - 1) / 2, border::zero);
    const complex spectrum{detail::shifted(at, given.re, a, 0, bins, border::zero),
                           detail::shifted(at, inner, a, -1, bins, border::zero)};
    if (length % 2 == 0 && detail::rank_in(given.re) < max_rank)
        return detail::restored_in_pairs(at, spectrum, a, length);
    return detail::restored_in_full(at, spectrum, a, length);
}

}  // namespace kiln
