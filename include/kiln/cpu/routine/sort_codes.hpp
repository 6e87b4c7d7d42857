// Keys as codes: signed integers of 4 or 8 bytes that are in the wanted order. The two zeros have one code,
// and so have all NaNs. No float is ever computed with, so no flag or mode can change the order.
#pragma once

#include "kiln/cpu/routine/sort_integers.hpp"
#include "kiln/simd/convert.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL {

/// The keys of one line, or of one place in several lines.
struct key_run {
    const std::byte* data;
    index step;
    int flip;  // -1 for a descending order, and else 0
};

struct result_run {
    std::byte* data;
    index step;

    template <class T>
    KILN_INLINE void set(index i, T x) const {
        __builtin_memcpy(data + i * step, &x, sizeof(x));
    }
};

template <element Key>
struct key_coding {
    static constexpr int bytes = bytes_of(Key);
    using code = lanewise::signed_of<bytes == 8 ? 8 : 4>;
    using bits = std::conditional_t<is_signed_integer(Key) || bytes >= 4, lanewise::signed_of<bytes>,
                                    lanewise::unsigned_of<bytes>>;

    static constexpr code sign = ~highest_code<code>;
    static constexpr code nan = static_cast<code>(bytes == 8 ? 0x7ff0000000000001 : 0x7f800001);
    static constexpr bool moves_sign = is_unsigned_integer(Key) && bytes >= 4;
    static constexpr int last_bit = 8 * sizeof(code) - 1;

    static KILN_INLINE bits bits_at(const key_run& keys, index i) {
        bits b;
        __builtin_memcpy(&b, keys.data + i * keys.step, bytes);
        return b;
    }

    static KILN_INLINE code code_at(const key_run& keys, index i) {
        const code b = bits_at(keys, i);
        if constexpr (is_float(Key)) {
            const code magnitude = b & ~sign, negative = b >> last_bit;
            return (magnitude >= nan ? nan : (magnitude ^ negative) - negative) ^ keys.flip;
        } else {
            return b ^ (moves_sign ? sign : 0) ^ keys.flip;
        }
    }

    /// `b` has a key's bits in each lane.
    template <class V>
    static KILN_INLINE V encoded(V b, V flip) {
        if constexpr (is_float(Key)) {
            const V magnitude = simd::bit_and(b, simd::splat<V>(~sign)), limit = simd::splat<V>(nan);
            const V number = simd::where(simd::less(b, V{}), simd::negate(magnitude), magnitude);
            return simd::bit_xor(simd::where(simd::less(magnitude, limit), number, limit), flip);
        } else {
            return simd::bit_xor(simd::bit_xor(b, simd::splat<V>(moves_sign ? sign : 0)), flip);
        }
    }

    template <class V>
    static KILN_INLINE V decoded(V c, V flip) {
        const V plain = simd::bit_xor(c, flip), top = simd::splat<V>(sign);
        if constexpr (is_float(Key))
            return simd::where(simd::less(plain, V{}), simd::subtract(top, plain), plain);
        else if constexpr (moves_sign)
            return simd::bit_xor(plain, top);
        else
            return plain;
    }
};

/// Writes the codes of `count` keys, and anything in the rest of the last vector.
template <element Key, class Isa>
struct key_encoder {
    using coding = key_coding<Key>;
    using code = typename coding::code;
    using V = full_vector<code, Isa>;

    /// Returns whether the codes lose anything, as they do of a -0 or a NaN.
    static KILN_INLINE bool encode(key_run keys, index count, code* to) {
        const V flip = simd::splat<V>(keys.flip);
        V lost{};
        const auto put = [&](index i, const V& b) KILN_INLINE_LAMBDA {
            const V c = coding::encoded(b, flip);
            simd::store(to + i, c);
            if constexpr (is_float(Key))
                lost = simd::bit_or(lost, simd::bit_xor(b, coding::decoded(c, flip)));
        };
        if (keys.step == coding::bytes && count >= V::lanes) {
            using narrow = lanewise::rebind<typename coding::bits, V>;
            const index last = count - V::lanes;
            for (index i = 0; i < last; i += V::lanes)
                put(i, simd::cast<code>(lanewise::read<narrow>(keys.data + i * coding::bytes)));
            put(last, simd::cast<code>(lanewise::read<narrow>(keys.data + last * coding::bytes)));
        } else {
            simd::store(to + count / V::lanes * V::lanes, V{});
#pragma GCC unroll 4
            for (index i = 0; i < count; ++i) to[i] = coding::bits_at(keys, i);
            for (index i = 0; i < count; i += V::lanes) put(i, simd::load<V>(to + i));
        }
        return is_float(Key) && simd::any(simd::not_equal(lost, V{}));
    }

    static KILN_INLINE void run(const key_run* keys, index count, code* to, bool* is_lossy) {
        *is_lossy = encode(*keys, count, to);
    }
};

/// Writes the keys that `count` codes stand for. It may change the codes.
template <element Key, class Isa>
struct key_decoder {
    using coding = key_coding<Key>;
    using code = typename coding::code;
    using bits = typename coding::bits;
    using V = full_vector<code, Isa>;

    static KILN_INLINE void run(code* codes, index count, int flip, std::byte* to, index step) {
        const V flips = simd::splat<V>(flip);
        if (step == coding::bytes && count >= V::lanes) {
            for (index next = 0; next < count; next += V::lanes) {
                const index i = lesser_of(next, count - V::lanes);
                lanewise::write(to + i * coding::bytes,
                                simd::cast<bits>(coding::decoded(simd::load<V>(codes + i), flips)));
            }
        } else {
            for (index i = 0; i < count; i += V::lanes)
                simd::store(codes + i, coding::decoded(simd::load<V>(codes + i), flips));
#pragma GCC unroll 4
            for (index i = 0; i < count; ++i) result_run{to, step}.set(i, static_cast<bits>(codes[i]));
        }
    }
};

}  // namespace kiln::KILN_DETAIL

KILN_END_EXACT_MATH
