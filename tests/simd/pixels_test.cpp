// Parting pixels into channels and joining them again, on each instruction set.
#include "kiln/simd/pixels.hpp"

#include <algorithm>

#include "harness.hpp"
#include "support/guarded.hpp"

using namespace harness;

namespace {

namespace lanewise = kiln::detail::lanewise;

template <class V, int Channels, class T = typename V::value_type>
struct round_trip {
    /// Leaves the channels of `count` pixels in `planes`, and writes those as pixels to `joined`.
    static KILN_INLINE void run(const T* pixels, kiln::index count, T* planes, T* joined) {
        take(pixels, count, planes, joined, std::make_integer_sequence<int, Channels>{});
    }

    template <int... C>
    static KILN_INLINE void take(const T* pixels, kiln::index count, T* planes, T* joined,
                                 std::integer_sequence<int, C...> each) {
        const auto* const from = reinterpret_cast<const std::byte*>(pixels);
        const auto bytes = count * Channels * kiln::index{sizeof(T)};
        const V channels[] = {(count == V::lanes
                                   ? lanewise::read_channel<V, Channels, C>(from)
                                   : lanewise::read_channel<V, Channels, C, true>(from, bytes))...};
        (simd::store(planes + C * V::lanes, channels[C]), ...);
        lanewise::write_pixels(reinterpret_cast<std::byte*>(joined), channels, false, each, bytes);
    }
};

template <class T>
void check_round_trip(void (*run)(const T*, kiln::index, T*, T*), int lanes, int channels) {
    const support::guarded_memory from(4096), to(4096);
    std::vector<T> planes(static_cast<std::size_t>(lanes * channels));
    for (int count = 1; count <= lanes; ++count) {
        INFO(count << " of " << lanes << " pixels of " << channels << " x " << sizeof(T) << " bytes");
        const int elements = count * channels;
        T *const pixels = from.last<T>(elements), *const joined = to.last<T>(elements);
        for (int i = 0; i < elements; ++i) pixels[i] = static_cast<T>(scramble(i + count));
        run(pixels, count, planes.data(), joined);
        bool are_parted = true;
        for (int i = 0; i < elements; ++i)
            are_parted = are_parted && planes[i % channels * lanes + i / channels] == pixels[i];
        CHECK(are_parted);
        CHECK(std::equal(pixels, pixels + elements, joined));
    }
}

template <class V, int... Channels, class T = typename V::value_type>
void check_channels(std::integer_sequence<int, Channels...>) {
    (check_round_trip<T>(
         kiln::detail::enter<typename V::isa, round_trip<V, Channels>, const T*, kiln::index, T*, T*>,
         V::lanes, Channels),
     ...);
}

TEST_CASE("narrow pixels are parted and joined in their order, and nothing past them is touched") {
    for_each_isa([]<class Isa>() {
        INFO(Isa::name);
        if constexpr (lanewise::leaves<Isa>::picks_bytes) {
            check_channels<simd::vec<std::uint8_t, Isa::bytes, Isa>>(
                std::integer_sequence<int, 2, 3, 4, 5, 6>{});
            check_channels<simd::vec<std::uint8_t, 32, Isa>>(std::integer_sequence<int, 3, 4>{});
            check_channels<simd::vec<std::int16_t, Isa::bytes / 2, Isa>>(
                std::integer_sequence<int, 2, 3, 8>{});
        } else {
            check_channels<simd::vec<std::uint8_t, 16, Isa>>(std::integer_sequence<int, 3, 4>{});
        }
    });
}

}  // namespace
