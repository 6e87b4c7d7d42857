// The loops of a scatter, over one run of places.
#pragma once

#include "kiln/launch/scatter_scratch.hpp"
#include "kiln/simd/arithmetic.hpp"
#include "kiln/simd/memory.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL {

/// An extent, and each operand's stride along it.
struct scatter_axis {
    index extent = 1, place = 0, update = 0, target = 0;
};

/// Each place along `run` takes a `row` of updates to one of the bins.
struct scatter_run {
    const std::byte *places, *updates;
    std::byte* targets;
    scatter_axis run, row;
    index bins, bin_stride;
    std::byte* scratch;
};

template <class T, class Place, bool Adds, class Isa>
class scatter_loop {
public:
    static KILN_INLINE void run(const scatter_run* given) {
        // A copy, since a store might otherwise change it.
        const scatter_run r = *given;
        if constexpr (Adds)
            if (r.row.extent == 1 && r.bins <= most_copied_bin_bytes / bytes &&
                r.run.extent >= least_terms_per_bin * r.bins)
                return sum_in_copies(r);
        if (r.row.extent == 1)
            for_each_place(
                r, [](std::byte* to, const std::byte* from) KILN_INLINE_LAMBDA { put(to, get(from)); });
        else if (r.row.update == bytes && r.row.target == bytes)
            for_each_place(r, [&](std::byte* to, const std::byte* from)
                                  KILN_INLINE_LAMBDA { put_dense_row(to, from, r.row.extent); });
        else
            for_each_place(r, [&](std::byte* to, const std::byte* from) KILN_INLINE_LAMBDA {
                for (index i = 0; i < r.row.extent; ++i)
                    put(to + i * r.row.target, get(from + i * r.row.update));
            });
    }

private:
    static constexpr index bytes = sizeof(T);
    /// Fewer do not repay clearing the copies and adding them up.
    static constexpr index least_terms_per_bin = 4 * bin_copies;

    template <class U = T>
    static KILN_INLINE U get(const std::byte* from) {
        U x;
        __builtin_memcpy(&x, from, sizeof(x));
        return x;
    }

    template <bool AddsHere = Adds>
    static KILN_INLINE void put(std::byte* to, T x) {
        if constexpr (AddsHere) x = static_cast<T>(get(to) + x);
        __builtin_memcpy(to, &x, sizeof(x));
    }

    template <bool Clamps = true>
    static KILN_INLINE index bin_at(const std::byte* place, index bins) {
        // NOLINTNEXTLINE(bugprone-signed-char-misuse): a negative place is meant to become a huge one
        const auto bin = static_cast<std::uint64_t>(get<Place>(place));
        const auto last = static_cast<std::uint64_t>(bins - 1);
        return static_cast<index>(Clamps && bin > last ? last : bin);
    }

    template <class Body>
    static KILN_INLINE void for_each_place(const scatter_run& r, const Body& body) {
        for (index i = 0; i < r.run.extent; ++i)
            body(r.targets + bin_at(r.places + i * r.run.place, r.bins) * r.bin_stride,
                 r.updates + i * r.run.update);
    }

    /// The end goes by halves and not under a mask: the next row of that bin would wait for a masked store.
    template <int Lanes = Isa::bytes / bytes>
    static KILN_INLINE void put_dense_row(std::byte* to, const std::byte* from, index count) {
        using V = simd::vec<T, Lanes, Isa>;
        if constexpr (Lanes * bytes < 16) {
            for (index i = 0; i < count; ++i) put(to + i * bytes, get(from + i * bytes));
        } else {
            for (; count >= Lanes; count -= Lanes, to += sizeof(V), from += sizeof(V)) {
                V x = lanewise::read<V>(from);
                if constexpr (Adds) x = simd::add(lanewise::read<V>(to), x);
                lanewise::write(to, x);
            }
            put_dense_row<Lanes / 2>(to, from, count);
        }
    }

    static KILN_INLINE void sum_in_copies(const scatter_run& r) {
        const index pitch = bin_copy_pitch(r.bins * bytes);
        // Of floats, only -0 changes no sum.
        constexpr auto nothing = static_cast<lanewise::unsigned_of<bytes>>(
            std::is_floating_point_v<T> ? std::uint64_t{1} << (8 * bytes - 1) : 0);
        using V = simd::vec<T, Isa::bytes / bytes, Isa>;
        for (index at = 0; at < bin_copies * pitch; at += sizeof(V))
            lanewise::write(r.scratch + at, lanewise::splat_bits<V>(nothing));

        constexpr bool are_bytes = std::is_same_v<Place, std::uint8_t>;
        if (r.run.update != 0 || r.run.place != sizeof(Place))
            add_to_copies<false, true>(r, pitch);
        else if (are_bytes && r.bins > UINT8_MAX)
            add_to_copies<true, !are_bytes>(r, pitch);
        else
            add_to_copies<true, true>(r, pitch);

        for (index copy = 1; copy < bin_copies; ++copy)
            put_dense_row(r.scratch, r.scratch + copy * pitch, r.bins);
        for (index bin = 0; bin < r.bins; ++bin)
            put(r.targets + bin * r.bin_stride, get(r.scratch + bin * bytes));
    }

    /// Where it `Counts`, the places are dense and all have the same update.
    template <bool Counts, bool Clamps>
    static KILN_INLINE void add_to_copies(const scatter_run& r, index pitch) {
        const index place_step = Counts ? index{sizeof(Place)} : r.run.place;
        const T first = get(r.updates);
        const std::byte *place = r.places, *update = r.updates;
        const auto add = [&](std::byte* copy) KILN_INLINE_LAMBDA {
            put(copy + bin_at<Clamps>(place, r.bins) * bytes, Counts ? first : get(update));
            place += place_step, update += Counts ? 0 : r.run.update;
        };
        static_assert(bin_copies == 4);
        std::byte *const a = r.scratch, *const b = a + pitch, *const c = b + pitch, *const d = c + pitch;
        for (index left = r.run.extent / bin_copies; left > 0; --left) add(a), add(b), add(c), add(d);
        for (index left = r.run.extent % bin_copies; left > 0; --left) add(a);
    }
};

}  // namespace kiln::KILN_DETAIL

KILN_END_EXACT_MATH
