// Loads and stores. They need no alignment beyond the element's, and may alias anything.
#pragma once

#include "kiln/simd/logic.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL::lanewise {

template <class V>
KILN_INLINE V read(const void* p) {
    if constexpr (is_wide<V>) {
        using half = decltype(V::low);
        return {read<half>(p), read<half>(static_cast<const char*>(p) + sizeof(half))};
    } else if constexpr (used_bytes<V> >= 16) {
        return {*static_cast<const typename builtin_vector<lane_of<V>, sizeof(V)>::unaligned*>(p)};
    } else {
        unsigned_of<used_bytes<V>> word;
        __builtin_memcpy(&word, p, sizeof(word));
        return {decltype(V::raw)(raw_of<decltype(word), 16>{word})};
    }
}

template <class V>
KILN_INLINE void write(void* p, V v) {
    if constexpr (is_wide<V>) {
        write(p, v.low);
        write(static_cast<char*>(p) + sizeof(v.low), v.high);
    } else if constexpr (used_bytes<V> >= 16) {
        *static_cast<typename builtin_vector<lane_of<V>, sizeof(V)>::unaligned*>(p) = v.raw;
    } else {
        const auto word = raw_of<unsigned_of<used_bytes<V>>, 16>(v.raw)[0];
        __builtin_memcpy(p, &word, sizeof(word));
    }
}

/// Copies `Run` to `2 * Run` bytes as two runs that may overlap.
template <int Run>
KILN_INLINE void copy_ends(char* to, const char* from, index bytes) {
    __builtin_memcpy(to, from, Run);
    __builtin_memcpy(to + bytes - Run, from + bytes - Run, Run);
}

/// `memcpy` for a few bytes. Not inlined, since every tail without masked moves would hold a copy.
KILN_ABI __attribute__((noinline)) inline void copy_short(void* target, const void* source, index bytes) {
    auto* to = static_cast<char*>(target);
    const auto* from = static_cast<const char*>(source);
    if (bytes > 32)
        __builtin_memcpy(to, from, static_cast<std::size_t>(bytes));
    else if (bytes >= 16)
        copy_ends<16>(to, from, bytes);
    else if (bytes >= 8)
        copy_ends<8>(to, from, bytes);
    else if (bytes >= 4)
        copy_ends<4>(to, from, bytes);
    else if (bytes >= 2)
        copy_ends<2>(to, from, bytes);
    else if (bytes == 1)
        *to = *from;
}

struct two_words {
    std::uint64_t low, high;
};

/// `Run` to `2 * Run` bytes, as two runs that may overlap.
template <int Run>
KILN_INLINE std::uint64_t read_ends(const char* from, index bytes) {
    unsigned_of<Run> first, last;
    __builtin_memcpy(&first, from, Run);
    __builtin_memcpy(&last, from + bytes - Run, Run);
    return first | std::uint64_t{last} << 8 * (bytes - Run);
}

/// Up to 16 bytes, and then zeros. They come in registers, since a vector that is read from several recent
/// stores has to wait for them.
KILN_ABI __attribute__((noinline)) inline two_words read_short(const void* source, index bytes) {
    const auto* from = static_cast<const char*>(source);
    if (bytes > 8) return {read_ends<8>(from, 8), read_ends<8>(from + bytes - 8, 8) >> 8 * (16 - bytes)};
    if (bytes >= 4) return {read_ends<4>(from, bytes), 0};
    if (bytes >= 2) return {read_ends<2>(from, bytes), 0};
    return {bytes == 1 ? read_ends<1>(from, 1) : 0, 0};
}

template <class V>
KILN_INLINE V read_bytes(const char* p, index bytes) {
    if constexpr (used_bytes<V> > 16) {
        using half = with_lanes<V, V::lanes / 2>;
        const bool fills_low = bytes >= used_bytes<half>;
        const index whole = fills_low ? used_bytes<half> : 0;
        const half part = read_bytes<half>(p + whole, bytes - whole);
        return fills_low ? join(read<half>(p), part) : join(part, half{});
    } else {
        const two_words found = read_short(p, bytes);
        return {decltype(V::raw)(raw_of<std::uint64_t, 16>{found.low, found.high})};
    }
}

/// The first `Count` lanes, as whole halves, quarters and so on. A load need not wait for those, as it must
/// for a masked store.
template <int Count, class V>
KILN_INLINE void write_first(void* p, V v) {
    if constexpr (Count == V::lanes) {
        write(p, v);
    } else if constexpr (2 * Count <= V::lanes) {
        write_first<Count>(p, low_half(v));
    } else {
        write(p, low_half(v));
        write_first<Count - V::lanes / 2>(static_cast<char*>(p) + used_bytes<V> / 2, high_half(v));
    }
}

template <class V>
inline constexpr bool has_masked_moves = leaves_of<V>::template has_masked_moves<lane_bytes<V>>;
template <class V>
inline constexpr bool has_partial_moves = leaves_of<V>::has_partial_moves;

}  // namespace kiln::KILN_DETAIL::lanewise

namespace kiln::simd {

template <vector V>
KILN_INLINE V load(const typename V::value_type* p) {
    return detail::lanewise::read<V>(p);
}

template <vector V>
KILN_INLINE void store(typename V::value_type* p, V v) {
    detail::lanewise::write(p, v);
}

/// Reads `count` elements, from 0 to the number of lanes, and nothing past them. The other lanes are zero.
template <vector V>
KILN_INLINE V load_first(const typename V::value_type* p, index count) {
    namespace impl = detail::lanewise;
    if constexpr (!impl::has_partial_moves<V>) {
        return impl::read_bytes<V>(reinterpret_cast<const char*>(p), count * impl::lane_bytes<V>);
    } else if constexpr (impl::is_wide<V>) {
        using half = decltype(V::low);
        const index low = count < half::lanes ? count : half::lanes;
        return {load_first<half>(p, low), load_first<half>(p + low, count - low)};
    } else {
        return impl::leaves_of<V>::template load_first<V>(p, static_cast<int>(count) * impl::lane_bytes<V>);
    }
}

/// Writes the first `count` lanes, and nothing past them.
template <vector V>
KILN_INLINE void store_first(typename V::value_type* p, V v, index count) {
    namespace impl = detail::lanewise;
    if constexpr (!impl::has_partial_moves<V>) {
        alignas(V) char buffer[sizeof(V)];
        impl::write(buffer, v);
        impl::copy_short(p, buffer, count * impl::lane_bytes<V>);
    } else if constexpr (impl::is_wide<V>) {
        constexpr index half = V::lanes / 2;
        store_first(p, v.low, count < half ? count : half);
        if (count > half) store_first(p + half, v.high, count - half);
    } else {
        impl::leaves_of<V>::store_first(p, v, static_cast<int>(count) * impl::lane_bytes<V>);
    }
}

/// A store that bypasses the cache. `p` is aligned to the vector's size or the set's, whichever is less.
template <vector V>
KILN_INLINE void stream(typename V::value_type* p, V v) {
    if constexpr (detail::lanewise::is_wide<V>) {
        stream(p, v.low);
        stream(p + V::lanes / 2, v.high);
    } else if constexpr (detail::lanewise::used_bytes<V> >= 16) {
        detail::lanewise::leaves_of<V>::stream(p, v);
    } else {
        store(p, v);
    }
}

/// Orders this thread's streamed stores before its later stores. Call it before another thread reads them.
template <class Isa = native>
KILN_INLINE void stream_fence() {
    detail::lanewise::leaves<Isa>::stream_fence();
}

}  // namespace kiln::simd

KILN_END_EXACT_MATH
