// Pipelines that should make one trip over memory, and outputs large enough for streaming stores.
#include <cstdint>

#include "kernel/harness.hpp"

namespace {

using namespace harness;
using namespace kiln::literals;
using kiln::value;
constexpr kiln::border edge = kiln::border::edge;

constexpr value separable(const value& x, const std::array<float, 3>& down,
                          const std::array<float, 3>& across) {
    return correlate(correlate(x, across, 1, edge), down, 0, edge);
}

constexpr kiln::kernel blur{[](value x) { return separable(x, {1, 2, 1}, {1, 2, 1}) / 16; }};

constexpr kiln::kernel harris{[](value x) {
    const value gx = separable(x, {1, 2, 1}, {-1, 0, 1});
    const value gy = separable(x, {-1, 0, 1}, {1, 2, 1});
    const auto box = [](const value& v) { return separable(v, {1, 1, 1}, {1, 1, 1}); };
    const value xx = box(gx * gx), xy = box(gx * gy), yy = box(gy * gy);
    return xx * yy - xy * xy - 0.04F * (xx + yy) * (xx + yy);
}};

constexpr kiln::kernel unsharp{
    [](value x) { return kiln::saturate<std::uint8_t>(2.0F * x - separable(x, {1, 6, 1}, {1, 6, 1}) / 64); }};

constexpr kiln::kernel heat{[](value x) {
    value around = 0;
    for (const int axis : {0, 1, 2}) around += neighbor(x, axis, -1, edge) + neighbor(x, axis, 1, edge);
    return 0.4F * x + 0.1F * around;
}};

constexpr kiln::kernel normalise{
    [](value x, value scale, value shift) { return layer_norm(x, scale, shift, 1e-5F); }};
constexpr kiln::kernel column_softmax{[](value x) { return softmax(x, 0); }};

/// Against the interpreter, then for the same bits in place on a pool.
template <class Kernel, class Tensor, class... Rest>
void check_pipeline(const Kernel& kernel, double tolerance, Tensor x, const Rest&... rest) {
    static kiln::thread_pool pool(3);
    INFO(x.shape());
    CHECK(kernel.plan(x, rest...).sweeps() == 1);
    const Tensor y = kernel(x, rest...);
    require_same(interpreted(kernel, x, rest...), to_arrays(y), tolerance);
    kernel.on(pool).into(x)(x, rest...);
    CHECK(have_same_bits(x, y));
}

/// An output of over 8 MiB, `offset` elements past a cache line, whose padding must survive.
template <class T, class Write, class Expected>
void check_large_output(kiln::index offset, kiln::index width, kiln::index pitch, Write write,
                        Expected expected) {
    const kiln::index height = (9 << 20) / (width * kiln::index{sizeof(T)});
    auto memory = kiln::full(kiln::shape(offset + height * pitch), T{77});
    write(kiln::view(memory.data() + offset, kiln::shape(height, width), kiln::strides(pitch, 1)));
    kiln::index wrong = std::count_if(memory.data(), memory.data() + offset, [](T x) { return x != 77; });
    const T* next = memory.data() + offset;
    for (kiln::index y = 0; y < height; ++y)
        for (kiln::index x = 0; x < pitch; ++x) wrong += *next++ != (x < width ? expected(y, x) : 77) ? 1 : 0;
    INFO("offset " << offset << ", width " << width << ", pitch " << pitch);
    CHECK(wrong == 0);
}

}  // namespace

TEST_CASE("image pipelines make one sweep") {
    for (const auto& [h, w] : {std::pair{1, 1}, {2, 67}, {41, 2}, {75, 333}}) {
        const auto image = noise<float>(kiln::shape(h, w), 0, 255, 1 / 255.0);
        check_pipeline(blur, 1e-6, image);
        check_pipeline(harris, 1e-5, image);
        check_pipeline(unsharp, 0, noise<std::uint8_t>(kiln::shape(h, w, 3_c), 0, 255));
        check_pipeline(heat, 1e-6, noise<float>(kiln::shape(3, h, w), -9, 9));
    }
}

TEST_CASE("reductions in the middle of an expression make one sweep") {
    for (const auto& [h, w] : {std::pair{1, 1}, {500, 3}, {37, 1001}, {2, 70'001}}) {
        const auto x = noise<float>(kiln::shape(h, w), -40, 40, 0.1);
        check_pipeline(normalise, 1e-5, x, noise<float>(kiln::shape(w), 1, 3),
                       noise<float>(kiln::shape(w), 0, 2));
        check_pipeline(column_softmax, 1e-6, x);
    }
}

TEST_CASE("a large output that follows a reduction, with rows at every alignment") {
    constexpr kiln::kernel above_least{[](value x) { return x - amin(x, -1, kiln::keepdims); }};
    auto ramp = kiln::empty<float>(kiln::shape(20'000));
    for (int i = 0; i < ramp.size(); ++i) ramp(i) = static_cast<float>(i);
    for (const auto& [offset, width, pitch] :
         {std::tuple{0, 761, 761}, {1, 336, 341}, {3, 200, 200}, {4, 192, 192}, {15, 254, 256}})
        check_large_output<float>(
            offset, width, pitch,
            [&](auto out) {
                above_least.into(out)(kiln::view(ramp.data(), out.shape(), kiln::strides(1, 1)));
            },
            [](kiln::index, kiln::index x) { return static_cast<float>(x); });
}

TEST_CASE("large outputs, at any alignment and pitch") {
    kiln::thread_pool pool(2);
    auto ramp = kiln::empty<float>(kiln::shape(10'000));
    for (int i = 0; i < ramp.size(); ++i) ramp(i) = static_cast<float>(i);
    // Element (y, x) is y + x, which a blur changes only at the rim.
    const auto sloped = [&](const auto& shape) {
        return kiln::view(ramp.data(), shape, kiln::strides(1, 1));
    };

    constexpr kiln::kernel twice{[](value x) { return x * 2; }};
    constexpr kiln::kernel low_byte{[](value x) { return kiln::cast<std::uint8_t>(kiln::cast<int>(x)); }};
    for (const auto& [offset, width, pitch] :
         {std::tuple{0, 2048, 2048}, {3, 2048, 2048}, {0, 2001, 2048}, {1, 2001, 2003}}) {
        check_large_output<float>(
            offset, width, pitch, [&](const auto& out) { twice.into(out)(sloped(out.shape())); },
            [](kiln::index y, kiln::index x) { return static_cast<float>(2 * (y + x)); });
        check_large_output<std::uint8_t>(
            offset, width, pitch, [&](const auto& out) { low_byte.on(pool).into(out)(sloped(out.shape())); },
            [](kiln::index y, kiln::index x) { return (y + x) % 256; });

        kiln::index last[2] = {};
        const auto blurred = [&](kiln::index i, int axis) {
            return static_cast<float>(i) + (i == 0 ? 0.25F : i == last[axis] ? -0.25F : 0);
        };
        check_large_output<float>(
            offset, width, pitch,
            [&](const auto& out) {
                for (const int axis : {0, 1}) last[axis] = out.extent(axis) - 1;
                blur.on(pool).into(out)(sloped(out.shape()));
            },
            [&](kiln::index y, kiln::index x) { return blurred(y, 0) + blurred(x, 1); });
    }
}
