// A quicksort of signed integers in scratch. Equal integers are alike, so it need not be stable.
#pragma once

#include "kiln/cpu/routine/sort_few.hpp"
#include "kiln/launch/sort_scratch.hpp"
#include "kiln/simd/part_lanes.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL {

/// Parts numbers into those up to a pivot, and the others. Each is stored at both ends of a gap, and one end
/// then moves past it, so no branch depends on a number.
template <class T, class Isa>
class pivot_cut {
    using V = full_vector<T, Isa>;
    using parting = lanewise::lane_parting<V>;
    static constexpr bool has_lanes = parting::has_parted && short_integer_sort<T, Isa>::has_lanes;
    static constexpr index lanes = has_lanes ? V::lanes : 1, block = 512;

public:
    /// `to` does not overlap `from`. Returns how many numbers come first.
    static KILN_INLINE index into(const T* from, T* to, index count, T pivot) {
        T *left = to, *right = to + count;
        index odd = 0;
        if constexpr (has_lanes) {
            // The odd lanes go first, so that the two stores of a vector never overlap in part.
            odd = count % lanes;
            const V first = simd::load<V>(from);
            const unsigned others = (1U << lanes) - (1U << odd),
                           above = parting::above(first, simd::splat<V>(pivot)) & ~others;
            simd::store(left, parting::parted(first, above | others));
            simd::store(right - lanes, parting::parted(first, above));
            left += odd - __builtin_popcount(above), right -= __builtin_popcount(above);
        }
        distribute(from + odd, lanes, count - odd, pivot, left, right);
        return left - to;
    }

    /// Sets both ends aside, and then takes a block at a time from the side that is running out of room.
    static KILN_INLINE index in_place(T* numbers, T* aside, index count, T pivot) {
        const index front = block + count % block;
        __builtin_memcpy(aside, numbers, front * sizeof(T));
        __builtin_memcpy(aside + front, numbers + count - block, block * sizeof(T));
        T *left = numbers, *right = numbers + count;
        for (const T *first = left + front, *end = right - block; first != end;) {
            const bool takes_first = right - end >= block;
            distribute(takes_first ? first : end - lanes, takes_first ? lanes : -lanes, block, pivot, left,
                       right);
            first += takes_first ? block : 0, end -= takes_first ? 0 : block;
        }
        return left - numbers + into(aside, left, front + block, pivot);
    }

private:
    static KILN_INLINE void distribute(const T* from, index step, index count, T pivot, T*& left, T*& right) {
        const V pivots = simd::splat<V>(pivot);
        index high = 0;
#pragma GCC unroll 2
        for (index i = 0; i < count; i += lanes, from += step) {
            if constexpr (has_lanes) {
                const V v = simd::load<V>(from);
                const unsigned above = parting::above(v, pivots);
                const V both = parting::parted(v, above);
                simd::store(left + i - high, both), simd::store(right - lanes - high, both);
                high += __builtin_popcount(above);
            } else {
                const T x = *from;
                left[i - high] = right[-1 - high] = x;
                high += x > pivot ? 1 : 0;
            }
        }
        left += count - high, right -= high;
    }
};

/// A long part is cut in place. The cuts of a short one move it to and from a spare array.
template <class T, class Isa>
class integer_sort {
    using V = full_vector<T, Isa>;
    using short_sort = short_integer_sort<T, Isa>;
    using unsigned_type = std::make_unsigned_t<T>;

    struct part {
        index start, count, spare_start;
        bool is_in_spare, follows_bad_cut;
    };

public:
    static KILN_INLINE void run(T* numbers, T* spare, index count, index kept) {
        part waiting[56];  // The lesser side goes first, so each is at most half of the one below it.
        int depth = 0;
        waiting[depth++] = {0, count, 0, false, false};
        while (depth > 0) {
            const part p = waiting[--depth];
            if (p.start >= kept || p.count == 0) continue;
            T *const home = numbers + p.start, *const away = spare + p.spare_start;
            const T* const from = p.is_in_spare ? away : home;
            T pivot = 0;
            if (p.count <= short_sort::most) {
                short_sort::sort(from, home, p.count);
            } else if (choose_pivot(from, p, pivot)) {
                const index low =
                    p.count > longest_moved_part
                        ? pivot_cut<T, Isa>::in_place(home, spare, p.count, pivot)
                        : pivot_cut<T, Isa>::into(from, p.is_in_spare ? home : away, p.count, pivot);
                add_sides(p, low, waiting + depth);
                depth += 2;
            } else if (p.is_in_spare) {
                __builtin_memcpy(home, away, p.count * sizeof(T));
            }
        }
    }

private:
    static KILN_INLINE void add_sides(const part& p, index low, part* sides) {
        const index high = p.count - low;
        const bool has_moved = p.count <= longest_moved_part, is_in_spare = has_moved && !p.is_in_spare;
        const bool is_bad = !p.follows_bad_cut && lesser_of(low, high) < p.count / 16;
        const int low_is_less = low < high ? 1 : 0;
        sides[low_is_less] = {p.start, low, p.spare_start, is_in_spare, is_bad};
        sides[1 - low_is_less] = {p.start + low, high, has_moved ? p.spare_start + low : 0, is_in_spare,
                                  is_bad};
    }

    /// Returns false if it finds all the numbers equal.
    static KILN_INLINE bool choose_pivot(const T* from, const part& p, T& pivot) {
        if (p.follows_bad_cut) return halve_range(from, p.count, pivot);
        pivot = median_of_samples(from, p.count);
        return true;
    }

    static KILN_INLINE T median_of(T a, T b, T c) {
        const T low = a < b ? a : b, high = a ^ b ^ low, capped = c < high ? c : high;
        return capped < low ? low : capped;
    }

    static KILN_INLINE T median_of_samples(const T* from, index count) {
        const index step = count / 9;
        const T* const at = from + step / 2;
        return median_of(median_of(at[0], at[3 * step], at[6 * step]),
                         median_of(at[step], at[4 * step], at[7 * step]),
                         median_of(at[2 * step], at[5 * step], at[8 * step]));
    }

    /// Gives the middle of the numbers' range, or false if they are all equal. A range can be halved only as
    /// often as it has bits, so no input takes quadratic time.
    static KILN_INLINE bool halve_range(const T* from, index count, T& middle) {
        V least = simd::load<V>(from + count - V::lanes), most = least;
        for (index i = 0; i + V::lanes < count; i += V::lanes) {
            const V v = simd::load<V>(from + i);
            least = lanewise::lesser(least, v), most = lanewise::greater(most, v);
        }
        const T low =
            simd::fold(least, [](auto a, auto b) KILN_INLINE_LAMBDA { return lanewise::lesser(a, b); });
        const T high =
            simd::fold(most, [](auto a, auto b) KILN_INLINE_LAMBDA { return lanewise::greater(a, b); });
        middle =
            low + static_cast<T>((static_cast<unsigned_type>(high) - static_cast<unsigned_type>(low)) / 2);
        return low != high;
    }
};

/// Leaves the least `kept` numbers in order at the start of `numbers`, and anything after them. `spare` is
/// as long, up to `longest_moved_part`, and both have a `sort_margin`.
template <class Isa, class T>
void sort_integers(T* numbers, T* spare, index count, index kept) {
    if (count <= short_integer_sort<T, Isa>::most)
        short_integer_sort<T, Isa>::sort(numbers, numbers, count);
    else
        enter<Isa, integer_sort<T, Isa>>(numbers, spare, count, kept);
}

}  // namespace kiln::KILN_DETAIL

KILN_END_EXACT_MATH
