// Each way of reading a table, on tables that touch an unreadable page at either end.
#include <algorithm>
#include <cstring>

#include "kiln/simd/look_up_pixels.hpp"
#include "simd/harness.hpp"
#include "support/guarded.hpp"

namespace {

using kiln::index;
namespace simd = kiln::simd;

struct table {
    const std::byte* data;
    index stride, last;
};

template <class V, class I, int Bytes>
struct reader {
    static KILN_INLINE void run(typename V::value_type* to, const I* indices, table t, index count) {
        const auto given = simd::load<simd::vec<I, V::lanes, typename V::isa>>(indices);
        simd::store(to, kiln::detail::lanewise::look_up<V, true, Bytes>(given, given, t.data, t.stride,
                                                                        t.last, count));
    }
};

/// Of lanes whose indices start at `first` and rise by `step`.
template <class V, class I, int Bytes>
int wrong_lanes(table t, index first, index step, index count) {
    using T = typename V::value_type;
    I indices[V::lanes] = {};
    T got[V::lanes];
    for (index i = 0; i < count; ++i) indices[i] = static_cast<I>(first + i * step);
    kiln::detail::enter<typename V::isa, reader<V, I, Bytes>, T*, const I*, table, index>(got, indices, t,
                                                                                          count);
    int wrong = 0;
    for (index i = 0; i < count; ++i) {
        const index given = indices[i], at = given < 0 ? given + t.last + 1 : given;
        T expected = 0;
        if (t.last >= 0) std::memcpy(&expected, t.data + std::clamp<index>(at, 0, t.last) * t.stride, Bytes);
        wrong += std::memcmp(&expected, &got[i], Bytes) != 0;
    }
    return wrong;
}

template <class V, class I, int Bytes>
int wrong_in_table(table t) {
    int wrong = 0;
    for (index first = -t.last - 3; first < t.last + 3; ++first)
        for (const index step : {0, 1, 2, -1, 37})
            for (const index count : {V::lanes, V::lanes / 2 - 1})
                wrong += wrong_lanes<V, I, Bytes>(t, first, step, count);
    return wrong;
}

template <class V, class I, int Bytes = sizeof(typename V::value_type)>
void check_tables(const support::guarded_memory& memory) {
    for (const index entries : {0, 1, 2, 3, 8, 16, 17, 32, 33, 43, 65, 128, 129, 256, 300})
        for (const index gaps : {1, 3, 5, -1, 0}) {
            if (Bytes == 3 && gaps != 1) continue;
            const index stride = gaps * Bytes, reach = std::max<index>(entries - 1, 0) * std::abs(stride);
            const index span = entries == 0 ? 0 : reach + Bytes;
            int wrong = 0;
            for (const std::byte* const start : {memory.begin(), memory.end() - span})
                wrong += wrong_in_table<V, I, Bytes>({start + (stride < 0 ? reach : 0), stride, entries - 1});
            INFO(V::isa::name << ": " << entries << " entries of " << Bytes << " bytes, at a stride of "
                              << stride);
            CHECK(wrong == 0);
        }
}

TEST_CASE("a lookup clamps its indices, and reads nothing outside its table") {
    const support::guarded_memory memory(300 * 5 * 8);
    for (std::byte* at = memory.begin(); at != memory.end(); ++at)
        *at = static_cast<std::byte>(harness::scramble(at - memory.begin()));
    harness::for_each_isa([&]<class Isa>() {
        constexpr int words = Isa::bytes / 4;
        check_tables<simd::vec<std::uint8_t, 4 * words, Isa>, std::uint8_t>(memory);
        check_tables<simd::vec<std::uint8_t, words, Isa>, std::int32_t>(memory);
        check_tables<simd::vec<std::uint16_t, 2 * words, Isa>, std::int8_t>(memory);
        check_tables<simd::vec<std::uint32_t, words, Isa>, std::int32_t, 3>(memory);
        check_tables<simd::vec<std::uint32_t, words, Isa>, std::int64_t>(memory);
        check_tables<simd::vec<std::uint64_t, words, Isa>, std::int16_t>(memory);
    });
}

template <class V, int Channels>
struct pixel_reader {
    static KILN_INLINE void run(typename V::value_type* to, const int* indices, table t) {
        V found[4];
        kiln::detail::lanewise::look_up_pixels<Channels, true>(
            found, simd::load<simd::vec<int, V::lanes, typename V::isa>>(indices), t.data, t.stride, t.last);
        for (index c = 0; c < Channels; ++c) simd::store(to + c * V::lanes, found[c]);
    }
};

template <class V, int Channels>
void check_pixels(const support::guarded_memory& memory) {
    using T = typename V::value_type;
    constexpr index entries = 5, stride = Channels * sizeof(T);
    int indices[V::lanes], wrong = 0;
    T got[Channels * V::lanes];
    for (const std::byte* const start : {memory.begin(), memory.end() - entries * stride})
        for (int first = 0; first < 2 * entries; ++first) {
            for (int i = 0; i < V::lanes; ++i) indices[i] = (first + 3 * i) % 10 - 5;
            kiln::detail::enter<typename V::isa, pixel_reader<V, Channels>, T*, const int*, table>(
                got, indices, {start, stride, entries - 1});
            for (index c = 0; c < Channels; ++c)
                for (index i = 0; i < V::lanes; ++i)
                    wrong += std::memcmp(start + (indices[i] + entries) % entries * stride + c * sizeof(T),
                                         got + c * V::lanes + i, sizeof(T)) != 0;
        }
    INFO(V::isa::name << ": " << V::lanes << " pixels of " << Channels << " channels of " << sizeof(T));
    CHECK(wrong == 0);
}

TEST_CASE("a lookup of pixels parts their channels, and reads nothing outside its table") {
    const support::guarded_memory memory(4096);
    for (std::byte* at = memory.begin(); at != memory.end(); ++at)
        *at = static_cast<std::byte>(harness::scramble(at - memory.begin()));
    harness::for_each_isa([&]<class Isa>() {
        constexpr int words = Isa::bytes / 4;
        check_pixels<simd::vec<std::uint32_t, words, Isa>, 3>(memory);
        check_pixels<simd::vec<std::uint64_t, words / 2, Isa>, 2>(memory);
        check_pixels<simd::vec<std::uint64_t, words, Isa>, 3>(memory);
        check_pixels<simd::vec<std::uint64_t, 1, Isa>, 3>(memory);
        check_pixels<simd::vec<std::uint64_t, 4, Isa>, 4>(memory);
    });
}

}  // namespace
