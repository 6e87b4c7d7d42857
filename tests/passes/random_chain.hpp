// Seeded pipelines of the kind that sweeps are for: stage after stage over one image. Integers wrap, so any
// order of evaluation gives the same values.
#pragma once

#include "kiln/ops/ops.hpp"
#include "support/random_call.hpp"

namespace kiln::test {

/// An i32 image of rank 1 to 3, and a second argument that broadcasts with it.
constexpr random_call random_image(std::uint64_t seed) {
    random_source random(~seed);
    detail::argument_info info{element::i32, random.among({1, 2, 2, 2, 2, 3, 3})};
    const bool has_channels = info.rank == 3 && random.one_in(2);
    index extents[2][max_rank] = {};
    for (int axis = 0; axis < info.rank; ++axis) {
        const bool is_widest = axis == info.rank - (has_channels ? 2 : 1);
        extents[0][axis] = random.one_in(6) ? random.between(1, 3)
                                            : random.between(4, is_widest        ? 90
                                                                : info.rank == 3 ? 10
                                                                                 : 30);
        if (has_channels && axis == 2) extents[0][axis] = random.between(2, 4);
        info.extents[axis] =
            (has_channels && axis == 2) || random.one_in(8) ? extents[0][axis] : detail::dynamic;
        extents[1][axis] = info.extents[axis] == detail::dynamic && random.one_in(4) ? 1 : extents[0][axis];
    }
    random_call call;
    for (const auto& each : extents) call.add(info, std::span<const index>(each));
    return call;
}

constexpr detail::value_list random_chain(std::uint64_t seed, const value& image, const value& other) {
    random_source random(seed);
    const auto any_border = [&] {
        return random.among({border::edge, border::edge, border::reflect, border::symmetric, border::wrap,
                             border::zero, border::constant(3)});
    };
    detail::list<value> made{image};
    for (int steps = random.between(1, 6); steps > 0; --steps) {
        const value x = made.back();
        const value earlier = made[random.below(made.size())];
        const int axis = random.below(x.rank());
        const int reach = random.one_in(8) ? random.between(3, 20) : 1;
        const size n = x.extent(axis);
        const border first = any_border();
        const border second = random.one_in(4) ? any_border() : first;
        const value total = cast<std::int32_t>(sum(x, axis, keepdims));
        switch (random.below(18)) {
            case 0: made.push_back(x - amax(x, axis, keepdims)); break;
            case 1: made.push_back(x * x % 7 + total); break;
            case 2: made.push_back(materialize(x * 3 + 1)); break;
            case 3: made.push_back(materialize(materialize(x + earlier) * 5) ^ 1); break;
            case 4: made.push_back(x * earlier + other); break;
            case 5: made.push_back(flip(x % 11, axis) + (random.one_in(2) ? x % 11 : earlier)); break;
            case 6:
                made.push_back(slice(pad(x % 13, axis, reach, 2, first), axis, 1, n + 1) +
                               neighbor(x % 13, axis, 1, second));
                break;
            case 7:
                made.push_back(
                    concat({slice(x % 17, axis, 0, n / 2), slice(earlier * 2, axis, n / 2)}, axis));
                break;
            case 8: made.push_back(slice(repeat(slice(x % 5, axis, 0, end, 2), 2, axis), axis, 0, n)); break;
            case 9: made.push_back(take(x % 19, arange(n) * 7 % n, axis) + x % 19); break;
            case 10:
                made.push_back(correlate(correlate(x, {1, 2, 1}, axis, first), {1, 4, 6, 4, 1},
                                         random.below(x.rank()), second));
                break;
            case 11: {
                // One draw a statement: g++ orders arguments differently in a constant expression.
                const size extent = image.extent(random.below(x.rank()));
                const size length = minimum(extent, random.between(1, 7)) + 1;
                made.push_back(correlate(x, cast<std::int32_t>(arange(length)) + 2, axis, first));
                break;
            }
            case 12: {
                const value taps = cast<std::int32_t>(arange(minimum(n, 2) + 1)) + 2;
                const value padded = pad(x, axis, 0, minimum(n, 2), border::zero) + 1;
                made.push_back(correlate(padded, taps, axis, border::valid) + slice(padded, axis, 0, n));
                break;
            }
            default: {
                value sum = earlier;
                for (int a = 0; a < x.rank(); ++a)
                    if (a == axis || !random.one_in(3))
                        sum += neighbor(x, a, -reach, first) * 3 + neighbor(x, a, 1, second);
                made.push_back(sum);
            }
        }
    }
    detail::value_list results{made.back()};
    if (random.one_in(3)) results.push_back(made[random.below(made.size())]);
    if (random.one_in(8)) results.push_back(amax(made.back()));
    return results;
}

constexpr void trace_random_chain(ir::module& m, const random_call& call, std::uint64_t seed) {
    detail::tracer t(m);
    const value image = t.argument(call.infos[0]);
    const value other = t.argument(call.infos[1]);
    t.finish(random_chain(seed, image, other));
}

}  // namespace kiln::test
