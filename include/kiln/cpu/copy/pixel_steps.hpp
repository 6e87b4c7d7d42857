// One step of a gather along a row: it loads a window of a few registers, and permutes them into one.
#pragma once

#include "kiln/simd/permute.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL::lanewise {

/// Lengths and offsets are in bytes, and multiples of `Unit`.
template <int Unit, class Isa>
struct pixel_steps {
    using permute = run_time_permute<Unit, Isa>;
    using V = typename permute::type;
    using lane = lane_of<V>;
    static constexpr index width = sizeof(V);

    /// In a row of pixels of so many `bytes`, which is at most half a register: each lane's pixel, and its
    /// place in that pixel. The register starts `phase` bytes into the first.
    static KILN_INLINE V pixel_numbers(index bytes, index phase = 0) {
        return read<V>(divided.quotients[bytes / Unit - 1] + phase / Unit);
    }
    static KILN_INLINE V places(index bytes, index phase = 0) {
        return read<V>(divided.remainders[bytes / Unit - 1] + phase / Unit);
    }

    static KILN_INLINE lane lanes_in(index bytes) { return static_cast<lane>(bytes / Unit); }

    template <int Registers>
    static KILN_INLINE V fetch(const std::byte* from, V order) {
        V window[Registers];
#pragma GCC unroll 4
        for (int i = 0; i < Registers; ++i) window[i] = read<V>(from + i * width);
        return pick(order, window);
    }

    /// The same, where only so many bytes can be read.
    template <int Registers>
    static KILN_INLINE V fetch_within(const std::byte* from, index readable, V order) {
        V window[Registers];
#pragma GCC unroll 4
        for (int i = 0; i < Registers; ++i) {
            const index left = readable - i * width;
            window[i] = left >= width ? read<V>(from + i * width)
                        : left <= 0   ? V{}
                                      : simd::load_first<V>(reinterpret_cast<const lane*>(from + i * width),
                                                            left / Unit);
        }
        return pick(order, window);
    }

    static KILN_INLINE void write_within(std::byte* to, index writable, V v) {
        if (writable >= width)
            write(to, v);
        else
            simd::store_first(reinterpret_cast<lane*>(to), v, writable / Unit);
    }

private:
    struct divisions {
        lane quotients[V::lanes / 2][V::lanes * 3 / 2], remainders[V::lanes / 2][V::lanes * 3 / 2];
    };
    static constexpr divisions divided = [] {
        divisions all{};
        for (int d = 1; d <= V::lanes / 2; ++d)
            for (int i = 0; i < V::lanes + d; ++i)
                all.quotients[d - 1][i] = static_cast<lane>(i / d),
                                  all.remainders[d - 1][i] = static_cast<lane>(i % d);
        return all;
    }();

    template <int Registers>
    static KILN_INLINE V pick(V order, const V (&window)[Registers]) {
        if constexpr (Registers == 1) {
            return permute::pick(order, window[0]);
        } else if constexpr (Registers == 2) {
            return permute::pick(order, window[0], window[1]);
        } else {
            const V further{order.raw - 2 * V::lanes};
            const V high = Registers == 3 ? permute::pick(further, window[2])
                                          : permute::pick(further, window[2], window[Registers - 1]);
            // The bit that tells the pairs apart becomes the sign.
            const auto is_high = simd::less(
                as<signed_vec<V>>(V{order.raw << (8 * Unit - 2 - __builtin_ctz(V::lanes))}), signed_vec<V>{});
            return simd::where(is_high, high, permute::pick(order, window[0], window[1]));
        }
    }
};

}  // namespace kiln::KILN_DETAIL::lanewise

KILN_END_EXACT_MATH
