// Random numbers that depend only on a seed and a position: Philox4x32-10, of Salmon, Moraes, Dror and Shaw.
#pragma once

#include <array>
#include <cstdint>

#include "kiln/ops/elementwise.hpp"
#include "kiln/ops/rearrange.hpp"
#include "kiln/ops/source.hpp"

namespace kiln {
namespace KILN_DETAIL {

/// Each word is the low half of a u64, whose high half is arbitrary: a product then takes one instruction.
using philox_words = std::array<value, 4>;

constexpr value low_word(std::uint32_t bits) { return typed_literal(element::u64, bits); }

/// Turns a counter into its block. The u64 `key` has its first word in the low half.
constexpr void philox(op_site& at, philox_words& x, const value& key) {
    const value second_key = key >> 32;
    for (std::uint32_t round = 0; round < 10; ++round) {
        const value a = apply_op(at, ir::opcode::multiply_low_halves, x[0], low_word(0xD2511F53)),
                    b = apply_op(at, ir::opcode::multiply_low_halves, x[2], low_word(0xCD9E8D57));
        x[0] = (b >> 32) ^ (x[1] ^ (key + low_word(round * 0x9E3779B9)));
        x[2] = (a >> 32) ^ (x[3] ^ (second_key + low_word(round * 0xBB67AE85)));
        x[1] = b, x[3] = a;
    }
}

/// `cos(2 pi turns / 2^bits)` for signed `turns` of that many bits, as the float `e`. Folding an integer
/// angle is exact and cheap, and leaves the sine of at most a quarter turn to its series.
constexpr value cosine_of_turns(op_site& at, const value& turns, element e) {
    const bool is_long = e == element::f64;
    const value folded = (word{1} << (is_long ? 62 : 30)) - kiln::abs(turns);
    const value angle = converted(at, folded, e) * (3.14159265358979323846 * (is_long ? 0x1p-63 : 0x1p-31)),
                square = angle * angle;
    const int last = is_long ? 21 : 13;
    double coefficient = 1;
    for (int n = 3; n <= last; n += 2) coefficient /= -n * (n - 1);
    value series = coefficient;
    for (int n = last; n > 1; n -= 2) series = series * square + (coefficient *= -n * (n - 1));
    return angle * series;
}

/// The draws at the row-major positions of a shape. A draw is one word of the stream, or two if it is long.
class random_draws {
public:
    constexpr random_draws(const char* name, const value& seed, const size_list& extents, bool is_long)
        : at_(name, seed, extents), type_(at_.type_with(element::u64, extents)), is_long_(is_long) {
        if (!is_integer(element_in(seed)))
            at_.report("the seed must be an integer, not ", name_of(element_in(seed)));
        if (rank_in(seed) > 0) broadcast_checked(at_, seed, extents);
        position_ = at_.number(element::u64, 0);
        for (int axis = 0; axis < type_.rank; ++axis) {
            const value along =
                converted(at_, positions(at_, type_.extents[axis], type_.rank - 1 - axis), element::u64);
            if (axis > 0)
                position_ =
                    position_ * converted(at_, at_.size_for(type_.extents[axis]), element::u64) + along;
            if (axis == 0) position_ = along;
        }
        const value block = position_ >> (is_long ? 1 : 2), zero = at_.number(element::u64, 0);
        // In a constant expression, g++ 12 destroys each element once too often when it copies an array.
        words_[0] = block, words_[1] = block >> 32, words_[2] = words_[3] = zero;
        philox(at_, words_, converted(at_, as_tensor(seed), element::u64));
    }

    /// u32, or u64 if long.
    constexpr value bits() {
        const auto [even, odd] = pair();
        return kiln::where((position_ & 1) == 0, even, odd);
    }

    constexpr value uniform(element e) {
        const int digits = is_half(e) ? format_of(e).fraction + 1 : is_long_ ? 53 : 24;
        const value whole = converted(at_, bits() >> ((is_long_ ? 64 : 32) - digits), signed_draw());
        return fusable(converted(at_, whole, e) * (1 / static_cast<double>(word{1} << digits)));
    }

    /// Box and Muller's: a pair of draws gives a radius and an angle, and so two numbers.
    constexpr value normal() {
        const element e = is_long_ ? element::f64 : element::f32;
        const auto [even, odd] = pair();
        const value fraction = (converted(at_, even, e) + 0.5) * (is_long_ ? 0x1p-64 : 0x1p-32);
        const value quarters = converted(at_, position_, element_in(odd)) << (is_long_ ? 62 : 30);
        const value turns = odd - (quarters & (word{1} << (is_long_ ? 62 : 30)));
        return fusable(kiln::sqrt(-2 * kiln::log(fraction)) *
                       cosine_of_turns(at_, converted(at_, turns, signed_draw()), e));
    }

private:
    constexpr element signed_draw() const { return is_long_ ? element::i64 : element::i32; }

    /// The draws at the position with its lowest bit clear, and with it set.
    constexpr std::array<value, 2> pair() {
        const auto& [a, b, c, d] = words_;
        if (is_long_) return {(a & 0xFFFFFFFF) | b << 32, (c & 0xFFFFFFFF) | d << 32};
        const value is_first = (position_ & 2) == 0;
        return {kiln::cast<std::uint32_t>(kiln::where(is_first, a, c)),
                kiln::cast<std::uint32_t>(kiln::where(is_first, b, d))};
    }

    op_site at_;
    ir::type type_;
    bool is_long_;
    value position_;
    philox_words words_;
};

}  // namespace KILN_DETAIL

/// docs/operations.md says how the seed and the position give each number.
namespace random {

template <element_type T = std::uint32_t>
constexpr value bits(const value& seed, const detail::size_list& extents) {
    static_assert(detail::is_integer(element_of<T>), "kiln: random::bits gives integers");
    return kiln::cast<T>(detail::random_draws("random::bits", seed, extents, sizeof(T) == 8).bits());
}

/// In [0, 1).
template <element_type T = float>
constexpr value uniform(const value& seed, const detail::size_list& extents) {
    static_assert(detail::is_float(element_of<T>), "kiln: random::uniform and random::normal give floats");
    return detail::random_draws("random::uniform", seed, extents, sizeof(T) == 8).uniform(element_of<T>);
}

/// With mean 0 and variance 1.
template <element_type T = float>
constexpr value normal(const value& seed, const detail::size_list& extents) {
    static_assert(detail::is_float(element_of<T>), "kiln: random::uniform and random::normal give floats");
    return kiln::cast<T>(detail::random_draws("random::normal", seed, extents, sizeof(T) == 8).normal());
}

}  // namespace random
}  // namespace kiln
