// The code that docs/guide.md quotes.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <kiln/kiln.hpp>
#include <string>
#include <tuple>
#include <vector>

namespace {

using namespace kiln::literals;

void require(bool holds, const char* what) {
    if (holds) return;
    std::fprintf(stderr, "wrong: %s\n", what);
    std::exit(1);
}

// [kernel]
constexpr kiln::kernel blend{[](kiln::value a, kiln::value b, kiln::value t) { return a + (b - a) * t; }};
// [/kernel]

void calls() {
    // [call]
    kiln::tensor_of<float, 2> rows{{0, 0, 0}, {4, 4, 4}};
    const std::vector<float> target{4, 8, 12};
    auto half_way = blend(rows, target, 0.5F);  // [[2, 4, 6], [4, 6, 8]]
    // [/call]
    require(half_way(0, 2) == 6 && half_way(1, 1) == 6, "a call");

    // [results]
    blend.into(rows)(rows, target, 0.5F);                     // into your memory, here in place
    auto further = blend(std::move(half_way), target, 0.5F);  // in the storage of half_way
    // [/results]
    require(rows(0, 2) == 6 && further(0, 2) == 9, "into and donation");

    // [threads]
    kiln::thread_pool pool(4);
    blend.on(pool).into(rows)(rows, target, 0.5F);
    // [/threads]
    require(rows(0, 2) == 9, "a pool");

    std::string message;
    // [error]
    try {
        blend(rows, std::vector<float>(4), 0.5F);
    } catch (const kiln::error& e) {
        message = e.what();  // subtract: shapes (4) and (2, 3) do not broadcast
    }
    // [/error]
    require(message == "subtract: shapes (4) and (2, 3) do not broadcast", message.c_str());
}

// [stencil]
constexpr kiln::value blurred(kiln::value x) {
    for (const int axis : {0, 1}) x = correlate(x, {1, 2, 1}, axis, kiln::border::edge);
    return x / 16;
}

constexpr kiln::kernel sharpen{
    [](kiln::value rgb) { return kiln::saturate<std::uint8_t>(2.0F * rgb - blurred(rgb)); }};
// [/stencil]

// [image]
void sharpen_in_place(std::uint8_t* pixels, int height, int width, int pitch) {
    const kiln::view image(pixels, kiln::shape(height, width, 3_c), kiln::strides(pitch, 3_c, 1_c));
    sharpen.into(image)(image);
}
// [/image]

void images() {
    std::uint8_t pixels[] = {100, 0, 9, 200, 255, 9, 77};
    sharpen_in_place(pixels, 1, 2, 7);
    require(pixels[0] == 75 && pixels[1] == 0 && pixels[3] == 225 && pixels[4] == 255 && pixels[6] == 77,
            "a stencil");
}

// [sizes]
constexpr kiln::kernel recent{[](kiln::value x, kiln::size count) {
    auto last = slice(x, 0, x.extent(0) - count);
    return std::tuple{mean(last), argmax(last)};
}};
// [/sizes]

// [params]
constexpr kiln::kernel scale{[](kiln::value x, kiln::param<"gain"> gain) { return x * gain; }};
constexpr kiln::kernel twice{[](kiln::value x) { return scale(scale(x)); }};
// [/params]

void parameters() {
    const std::vector<float> prices{9, 1, 5, 3};
    // [tuple]
    const auto [average, peak] = recent(prices, 3);  // average() is 3, and peak() is 1
    // [/tuple]
    require(average() == 3 && peak() == 1, "a size");

    // [arg]
    const auto ninefold = twice(prices, kiln::arg<"gain">(3.0F));
    // [/arg]
    require(ninefold(2) == 45, "an arg");
}

}  // namespace

int main() {
    calls();
    images();
    parameters();
}
