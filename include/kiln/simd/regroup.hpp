// Moves elements between a few registers: the steps of transposing, interleaving and de-interleaving.
// These work on the compiler's own vectors, which costs half the compile time of going through `vec`.
#pragma once

#include "kiln/simd/memory.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL::lanewise {

/// Registers of `Width` bytes with elements of `Bytes`. No element leaves its span of `Span` bytes.
template <int Bytes, int Width, int Span, class Lanes = std::make_integer_sequence<int, Width / Bytes>>
struct regroup;

template <int Bytes, int Width, int Span, int... I>
struct regroup<Bytes, Width, Span, std::integer_sequence<int, I...>> {
    using element = unsigned_of<Bytes>;
    using raw = raw_of<element, Width>;
    static constexpr int lanes = Width / Bytes, run = Span / Bytes;

    /// Each span comes from `step` bytes after the one before.
    static KILN_INLINE void load(raw& r, const std::byte* p, index step) {
        if constexpr (Span == Width) {
            r = *reinterpret_cast<const typename builtin_vector<element, Width>::unaligned*>(p);
        } else {
            using half = regroup<Bytes, Width / 2, Span>;
            typename half::raw low, high;
            half::load(low, p, step);
            half::load(high, p + Width / 2 / Span * step, step);
            r = __builtin_shufflevector(low, high, I...);
        }
    }

    static KILN_INLINE void store(std::byte* p, const raw& r) {
        *reinterpret_cast<typename builtin_vector<element, Width>::unaligned*>(p) = r;
    }

    static KILN_INLINE void store(std::byte* p, const raw& r, index step) {
        if constexpr (Span == Width) {
            store(p, r);
        } else {
            static_assert(Span == 16 && Width == 32);
            const auto words = raw_of<std::uint64_t, 32>(r);
            regroup<8, 16, 16>::store(p, __builtin_shufflevector(words, words, 0, 1));
            regroup<8, 16, 16>::store(p + step, __builtin_shufflevector(words, words, 2, 3));
        }
    }

    static KILN_INLINE void reverse(raw& r) { r = __builtin_shufflevector(r, r, (I ^ (run - 1))...); }

    /// Perfect shuffles of the registers laid end to end. Each doubles an element's place, modulo the last.
    template <int Count>
    static KILN_INLINE void zip(raw (&r)[Count], int rounds) {
#pragma GCC unroll 5
        for (int round = 0; round < rounds; ++round) {
            raw next[Count];
#pragma GCC unroll 8
            for (int i = 0; i < Count / 2; ++i) {
                next[2 * i] = __builtin_shufflevector(r[i], r[i + Count / 2], zipped(I)...);
                next[2 * i + 1] = __builtin_shufflevector(r[i], r[i + Count / 2], (zipped(I) + run / 2)...);
            }
#pragma GCC unroll 16
            for (int i = 0; i < Count; ++i) r[i] = next[i];
        }
    }

    /// Undoes `zip`.
    template <int Count>
    static KILN_INLINE void unzip(raw (&r)[Count], int rounds) {
        static_assert(Span == Width);
#pragma GCC unroll 5
        for (int round = 0; round < rounds; ++round) {
            raw next[Count];
#pragma GCC unroll 3
            for (int i = 0; i < Count / 2; ++i) {
                next[i] = __builtin_shufflevector(r[2 * i], r[2 * i + 1], (2 * I)...);
                next[i + Count / 2] = __builtin_shufflevector(r[2 * i], r[2 * i + 1], (2 * I + 1)...);
            }
#pragma GCC unroll 6
            for (int i = 0; i < Count; ++i) r[i] = next[i];
        }
    }

    // A span's length is no multiple of 3, so the three registers hold a channel in different lanes.
    // Two blends then bring it into one register, and one shuffle puts it in order.
    static KILN_INLINE void split_three(raw (&r)[3]) {
        raw red, green, blue;
        blend<0, run>(red, r);
        blend<1, run>(green, r);
        blend<2, run>(blue, r);
        r[0] = __builtin_shufflevector(red, red, place(I, 0)...);
        r[1] = __builtin_shufflevector(green, green, place(I, 1)...);
        r[2] = __builtin_shufflevector(blue, blue, place(I, 2)...);
    }

    static KILN_INLINE void merge_three(raw (&r)[3]) {
        const raw placed[3] = {__builtin_shufflevector(r[0], r[0], pixel(I, 0)...),
                               __builtin_shufflevector(r[1], r[1], pixel(I, 1)...),
                               __builtin_shufflevector(r[2], r[2], pixel(I, 2)...)};
        blend<0, 2>(r[0], placed);
        blend<2 * run % 3, 2>(r[1], placed);
        blend<run % 3, 2>(r[2], placed);
    }

private:
    static constexpr int zipped(int i) { return i / run * run + i % run / 2 + i % 2 * lanes; }

    /// The lane in which pixel `i` has that channel, and its inverse.
    static constexpr int place(int i, int channel) { return i / run * run + (3 * i + channel) % run; }
    static constexpr int pixel(int i, int channel) {
        constexpr int third = run % 3 == 1 ? (2 * run + 1) / 3 : (run + 1) / 3;
        return i / run * run + (i + 3 * run - channel) * third % run;
    }

    /// Lane `i` of a span comes from the `r[k]` for which `k * Step + i` is `Rest`, modulo 3.
    template <int Rest, int Step>
    static KILN_INLINE void blend(raw& out, const raw (&r)[3]) {
        out = __builtin_shufflevector(r[0], r[1], (I + ((Step + I % run) % 3 == Rest) * lanes)...);
        out = __builtin_shufflevector(out, r[2], (I + ((2 * Step + I % run) % 3 == Rest) * lanes)...);
    }
};

}  // namespace kiln::KILN_DETAIL::lanewise

KILN_END_EXACT_MATH
