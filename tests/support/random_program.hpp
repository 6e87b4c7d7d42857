// Seeded random programs over the public operations. Each is valid for the call that it was made for.
//
//     const kiln::test::random_call call(seed);
//     kiln::ir::module m;
//     kiln::test::trace_random_program(m, call, seed);
//     const auto expected = kiln::ir::interpret(m, call.arrays(seed), call.integers);
#pragma once

#include <cstdint>

#include "support/random_values.hpp"

namespace kiln::test {

/// It is all constexpr, so a kernel's body can be one: `random_program(seed, call).build({a, b})`.
class random_program : random_values {
public:
    constexpr random_program(std::uint64_t seed, const random_call& call, const random_options& options = {})
        : random_values(seed, call, options) {}

    constexpr detail::value_list build(const detail::value_list& arguments) {
        store_ = home_of(arguments[0])->store;
        for (const value& x : arguments) pool_.push_back({x, random_call::largest_element});
        const int wanted = pool_.size() + options_.steps;
        for (int tries = 0; pool_.size() < wanted && tries < 20 * wanted; ++tries) step(pick());
        detail::value_list results{pool_.back().x};
        for (int i = random_.between(1, options_.most_results); i > 1; --i)
            results.push_back(pool_[random_.below(pool_.size())].x);
        return results;
    }

private:
    constexpr void step(const item& it) {
        const int kind = random_.below(options_.is_exact ? 22 : 26);
        if (kind < 6) return binary(it, partner(it.x));
        if (kind < 8) return unary(it);
        const item tensor{detail::as_tensor(it.x), it.bound, it.is_rounded};
        if (kind >= 22) return rounding(tensor);
        if (it.x.rank() == 0) return keep_like(it, expand_dims(it.x, 0));
        const int axis = random_.below(it.x.rank());
        if (kind < 12) return view(tensor, axis);
        if (kind < 15) return stencil(tensor, axis);
        if (kind < 17) return rearrange(tensor, axis);
        if (kind < 20) return reduction(tensor, axis);
        if (kind == 20) return contraction(tensor, axis);
        image(tensor);
    }

    constexpr void binary(const item& a, const item& b) {
        const value& x = a.x;
        const value& y = b.x;
        const bool rounded = a.is_rounded || b.is_rounded;
        const element common = detail::common_element(x, y);
        const double both = a.bound + b.bound;
        switch (random_.below(10)) {
            case 0:
            case 1: return keep(x + y, both, rounded);
            case 2:
                return common == element::boolean ? keep(x ^ y, 1, false)
                                                  : keep_wrapped(x - y, both, rounded);
            case 3: return keep(x * y, a.bound * b.bound, rounded);
            case 4: return keep(y * x + x, a.bound * b.bound + both, rounded);
            case 5: return keep(random_.one_in(2) ? minimum(x, y) : maximum(y, x), both, rounded);
            case 6: return rounded ? void() : keep(random_.among({x < y, x >= y, x == y, x != y}), 1, false);
            case 7: return a.is_rounded ? void() : keep(where(x > 2, x, y), both, rounded);
            case 8:
                return rounded
                           ? void()
                           : keep(random_.one_in(2) ? x % maximum(y, 1) : floor_divide(x, 3), both, false);
            default:
                return detail::is_float(common)
                           ? void()
                           : keep(random_.among({x & y, x | y, x ^ y, x >> y}), 2 * both, false);
        }
    }

    constexpr void unary(const item& it) {
        const value& x = it.x;
        switch (random_.below(6)) {
            case 0: return is_bool(x) ? keep(!x, 1, false) : keep_wrapped(-x, it.bound, it.is_rounded);
            case 1: return keep_like(it, abs(x));
            case 2: return keep_like(it, materialize(x));
            case 3:
                if (x.rank() == 0) return;
                return keep(x + cast_to(iota(x, random_.below(x.rank())) % 7, x.element()), it.bound + 7,
                            it.is_rounded);
            default: {
                const element to =
                    it.is_rounded ? random_.among({element::f32, element::f64}) : random_.any_element();
                const ir::opcode how = random_.one_in(2) ? ir::opcode::cast : ir::opcode::saturate;
                return keep_wrapped(cast_to(x, to, how), it.bound, it.is_rounded);
            }
        }
    }

    constexpr void view(const item& it, int axis) {
        const value& x = it.x;
        const index n = extent(x, axis);
        switch (random_.below(8)) {
            case 0: {
                detail::integer_list order;
                for (int i = 0; i < x.rank(); ++i) order.push_back(i);
                const int other = random_.below(x.rank());
                order[axis] = other;
                order[other] = axis;
                return keep_like(it, random_.one_in(2) ? transpose(x) : transpose(x, order));
            }
            case 1: return keep_like(it, flip(x, axis));
            case 2: {
                const size start = some_size(x, random_.between(0, n / 2));
                const size stop = some_size(x, random_.one_in(2) ? n + random_.below(3) : -1);
                const int step = random_.among({1, 1, 1, 2, 3});
                return keep_like(it, random_.one_in(4) ? slice(x, axis, stop, start, -step)
                                                       : slice(x, axis, start, stop, step));
            }
            case 3: {
                const value inner = slice(x, axis, 1, -1);
                return keep(inner + slice(x, axis, 2) + slice(x, axis, 0, -2), 3 * it.bound, it.is_rounded);
            }
            case 4:
                return n == 0 ? void()
                              : keep_like(it, select(x, axis, some_size(x, random_.between(-n, n - 1))));
            case 5:
                return x.rank() >= 4 ? void() : keep_like(it, expand_dims(x, random_.between(0, x.rank())));
            case 6: return n != 1 ? void() : keep_like(it, squeeze(x, axis));
            default: {
                if (!has_room(x, 16)) return;
                detail::size_list extents;
                if (x.rank() < 4 && random_.one_in(2)) extents.push_back(some_size(x, random_.between(1, 4)));
                for (int i = 0; i < x.rank(); ++i)
                    extents.push_back(i == axis && n == 1 ? some_size(x, 4) : x.extent(i));
                return keep_like(it, broadcast_to(x, extents));
            }
        }
    }

    constexpr void stencil(const item& it, int axis) {
        const value& x = it.x;
        const border outside = some_border();
        const double bound = it.bound + 3;
        const index n = extent(x, axis);
        switch (random_.below(6)) {
            case 0: return keep_like(it, neighbor(x, axis, random_.between(-9, 9), outside));
            case 1: {
                detail::integer_list offsets;
                for (int i = 0; i < x.rank(); ++i) offsets.push_back(random_.between(-2, 2));
                return keep(x + neighbor(x, offsets, outside), 2 * bound, it.is_rounded);
            }
            case 2: {
                if (count(x) / (n > 0 ? n : 1) * (n + 10) > options_.most_elements) return;
                const size before = some_size(x, random_.below(6));
                const size after = some_size(x, random_.below(6));
                return keep_like(it, pad(x, axis, before, after, n == 0 ? border::zero : outside));
            }
            case 3: {
                if (!has_room(x, 2)) return;
                const value taps = cast<std::int32_t>(arange(some_size(x, random_.between(1, 5))) % 3 + 1);
                return keep(correlate(x, taps, axis, random_.one_in(5) ? border::valid : outside), 15 * bound,
                            it.is_rounded);
            }
            default: {
                detail::value_list taps;
                const int lowest = detail::is_unsigned_integer(x.element()) ? 0 : -2;
                for (int k = random_.between(1, 5); k > 0; --k) taps.push_back(random_.between(lowest, 3));
                return keep(correlate(x, taps, axis, random_.one_in(5) ? border::valid : outside), 15 * bound,
                            it.is_rounded);
            }
        }
    }

    constexpr void rearrange(const item& it, int axis) {
        const value& x = it.x;
        const index n = extent(x, axis);
        if (!has_room(x, 4)) return;
        switch (random_.below(7)) {
            case 0: return keep_like(it, repeat(x, some_size(x, random_.between(1, 3)), axis));
            case 1: {
                const value steps = arange(some_size(x, random_.between(1, n + 2)));
                return n == 0 ? void() : keep_like(it, take(x, steps * 7 % (n + 3) - 1, axis));
            }
            case 2: {
                const item indices = pool_[random_.below(pool_.size())];
                const bool fits = x.rank() + indices.x.rank() <= 5 && n > 0 &&
                                  count(x) / n * count(indices.x) <= options_.most_elements;
                return fits && !is_real(indices.x) ? keep_like(it, take(x, indices.x, axis)) : void();
            }
            case 3:
                return keep(concat({x, slice(x, axis, 1) + 1, flip(x, axis)}, axis), it.bound + 1,
                            it.is_rounded);
            case 4:
                return x.rank() >= 4 ? void()
                                     : keep(stack({x, x + 2}, random_.between(0, x.rank())), it.bound + 2,
                                            it.is_rounded);
            case 5:
                return n == 0 ? void()
                              : keep_like(it, resize(x, {some_size(x, random_.between(1, 2 * n))}, {axis},
                                                     interp::nearest));
            default:
                if (n > 0 && random_.one_in(2)) return keep_like(it, reshape(x, {-1, x.extent(axis)}));
                return keep_like(it, n % 2 == 0 ? reshape(x, {2, -1}) : reshape(x, {-1}));
        }
    }

    constexpr void reduction(const item& it, int axis) {
        const value& x = it.x;
        detail::integer_list axes;
        index terms = 1;
        for (int i = 0; i < x.rank(); ++i) {
            if (i != axis && !random_.one_in(4)) continue;
            axes.push_back(i);
            terms *= extent(x, i);
        }
        const bool keeps = random_.one_in(2);
        const double total = it.bound * static_cast<double>(terms + 1);
        switch (terms == 0 ? 0 : random_.below(8)) {
            case 0:
            case 1: return keep(keeps ? sum(x, axes, keepdims) : sum(x, axes), total, it.is_rounded);
            case 2: return keep_like(it, keeps ? amax(x, axes, keepdims) : amin(x, axes));
            case 3:
                return is_bool(x) ? void() : keep(amax(x, axes, keepdims) - x, 2 * it.bound, it.is_rounded);
            case 4: return keep(x + sum(x, axes, keepdims), total, it.is_rounded);
            case 5:
                return it.is_rounded ? void()
                                     : keep(keeps ? argmax(x, axis, keepdims) : argmin(x, axis),
                                            static_cast<double>(terms), false);
            case 6:
                return it.is_rounded ? void()
                                     : keep(keeps ? any(x > 3, axes, keepdims) : all(x, axes), 1, false);
            default: return it.is_rounded ? void() : keep(prod(where(x > 0, 1.0F, -1.0F), axes), 1, false);
        }
    }

    /// Whole numbers from 0 to 3, which keep a sum of products exact.
    constexpr value weights_for(const value& x, const detail::size_list& extents) {
        size elements = 1;
        for (const size& n : extents) elements *= n;
        return cast_to(reshape(arange(elements) * 5 % 7 % 4, extents), x.element());
    }

    constexpr void contraction(const item& it, int axis) {
        const value& x = it.x;
        const index n = extent(x, -1);
        const double bound = 3 * it.bound * static_cast<double>(n + 1);
        if (!has_room(x, 4) || n > 3000) return;
        switch (random_.below(4)) {
            case 0:
                return keep(cumsum(x, axis), it.bound * static_cast<double>(extent(x, axis) + 1),
                            it.is_rounded);
            case 1: return keep(matmul(x, weights_for(x, {x.extent(-1)})), bound, it.is_rounded);
            case 2: {
                if (it.is_rounded || x.rank() < 2 || !has_room(x, extent(x, -2)) || n == 0) return;
                const value other = detail::with_last_axes(cast_to(x > 2, x.element()), {1, 0});
                return keep(matmul(x, other), bound, false);
            }
            default: {
                const size columns = some_size(x, random_.between(1, 4));
                return keep(matmul(x, weights_for(x, {x.extent(-1), columns})), bound, it.is_rounded);
            }
        }
    }

    constexpr void image(const item& it) {
        value x = it.x;
        while (x.rank() < 3) x = expand_dims(x, random_.between(0, x.rank()));
        const bool is_planar = random_.one_in(2);
        const layout order = is_planar ? layout::nchw : layout::nhwc;
        const index height = extent(x, is_planar ? -2 : -3), width = extent(x, is_planar ? -1 : -2);
        const size channels = x.extent(is_planar ? -3 : -1);
        if (x.rank() > 4 || height * width * known(channels) == 0 || known(channels) > 300 || !has_room(x, 6))
            return;
        const int pad = random_.below(2), stride = random_.between(1, 2);
        const int rows = random_.between(1 + pad, height < 3 ? height + pad : 3 + pad);
        const int columns = random_.between(1 + pad, width < 3 ? width + pad : 3 + pad);
        const int kind = random_.below(6);
        if (kind == 0) return keep_like(it, max_pool(x, {{rows, columns}, stride, pad, order}));
        if (kind == 1) {
            // Division by a power of two is exact.
            const int side = height >= 4 && width >= 4 && random_.one_in(2) ? 4 : 2;
            return keep(avg_pool(x, {side, stride, 1, order}) * 16, 16 * it.bound, it.is_rounded);
        }
        size groups = 1, inputs = channels, filters = some_size(x, random_.between(1, 3));
        if (kind == 2) groups = filters = channels, inputs = 1;
        if (kind == 3 && known(channels) % 2 == 0) groups = 2, inputs = channels / 2, filters = 4;
        value w = weights_for(x, {rows, columns, inputs, filters});
        if (is_planar) w = transpose(w, {3, 2, 0, 1});
        const int dilation = 2 * rows <= height && random_.one_in(3) ? 2 : 1;
        keep(conv2d(x, w, {stride, pad, {dilation, 1}, groups, order}),
             48 * it.bound * static_cast<double>(known(inputs)), it.is_rounded);
    }

    constexpr void rounding(const item& it) {
        const value x = it.x.element() == element::f64 ? it.x : cast<float>(it.x);
        const int axis = x.rank() > 0 ? random_.below(x.rank()) : 0;
        const index n = x.rank() > 0 ? extent(x, axis) : 0;
        switch (random_.below(n > 0 ? 8 : 4)) {
            case 0: return keep(tanh(x / (it.bound + 1)), 1, true);
            case 1: return keep(sqrt(abs(x) + 1), it.bound + 1, true);
            case 2: return keep(sigmoid(x * 0.1), 1, true);
            case 3: return keep(x / (x * x + 3), 1, true);
            case 4: return keep(softmax(x / (it.bound + 1), axis), 1, true);
            case 5: return keep(x - mean(x, axis, keepdims), 2 * it.bound, true);
            case 6: return keep(correlate(x, {0.3, 0.4, 0.3}, axis, some_border()), it.bound + 3, true);
            default:
                return has_room(x, 2) ? keep(resize(x, {some_size(x, random_.between(1, 2 * n))}, {axis}),
                                             it.bound, true)
                                      : void();
        }
    }
};

/// Builds the entry of the empty module `m`.
constexpr void trace_random_program(ir::module& m, const random_call& call, std::uint64_t seed,
                                    const random_options& options = {}) {
    detail::tracer tracer(m);
    detail::value_list arguments;
    for (const detail::argument_info& info : call.infos) arguments.push_back(tracer.argument(info));
    tracer.finish(random_program(seed, call, options).build(arguments));
}

}  // namespace kiln::test
