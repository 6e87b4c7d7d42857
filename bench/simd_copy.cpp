// Times copy_block: large transposes from memory to memory, and staging through a block that stays in L1.
#include "harness.hpp"
#include "kiln/cpu/copy/copy_block.hpp"

namespace {

using count = kiln::index;

struct strides {
    count row, column;
};

/// Strides are in elements. Batches follow one another, and the destination starts `offset` elements in.
template <class T>
void time_copy(const char* name, count rows, count columns, strides to, strides from, count batches = 1,
               count offset = 0) {
    constexpr count bytes = sizeof(T);
    const count reach = rows * columns * batches;
    const count margin = reach < 100000 ? 4 * reach : offset;
    const bench::buffer<T> source(reach + 2 * margin, 1, 0, 100), target(reach + 2 * margin);
    void (*volatile copy)(const kiln::detail::block_move&) =
        kiln::detail::copy_block<bytes, kiln::simd::native>;
    const double microseconds = bench::min_microseconds([&] {
        for (count at = 0; at < reach; at += rows * columns)
            copy({reinterpret_cast<std::byte*>(target.data + offset + at), to.row * bytes, to.column * bytes,
                  reinterpret_cast<const std::byte*>(source.data + (from.column < 0 ? margin : at)),
                  from.row * bytes, from.column * bytes, rows, columns});
    });
    std::printf("%-34s %10.3f us %7.1f GB/s\n", name, microseconds,
                1e-3 * double(reach * bytes) / microseconds);
}

}  // namespace

int main() {
    using std::uint8_t, std::uint16_t;
    time_copy<float>("f32 transpose 4096x4096", 4096, 4096, {4096, 1}, {1, 4096});
    time_copy<float>("f32 transpose 4096x4096, offset", 4096, 4096, {4096, 1}, {1, 4096}, 1, 4);
    time_copy<float>("f32 transpose 4001x4001", 4001, 4001, {4001, 1}, {1, 4001});
    time_copy<float>("f32 NCHW to NHWC", 12544, 64, {64, 1}, {1, 12544}, 8);
    time_copy<float>("f32 NCHW to NHWC, offset", 12544, 64, {64, 1}, {1, 12544}, 8, 4);
    time_copy<float>("f32 NHWC to NCHW", 64, 12544, {12544, 1}, {1, 64}, 8);
    time_copy<uint8_t>("u8 transpose 4096x4096", 4096, 4096, {4096, 1}, {1, 4096});
    time_copy<double>("f64 transpose 2048x2048", 2048, 2048, {2048, 1}, {1, 2048});
    time_copy<float>("f32 transpose 512x512", 512, 512, {512, 1}, {1, 512});
    time_copy<float>("f32 transpose 496x512", 496, 512, {512, 1}, {1, 496});
    time_copy<float>("f32 transpose 256x256", 256, 256, {256, 1}, {1, 256});
    time_copy<float>("f32 transpose 64x64", 64, 64, {64, 1}, {1, 64});
    time_copy<uint8_t>("u8 transpose 128x128", 128, 128, {128, 1}, {1, 128});
    time_copy<uint8_t>("u8 RGB to planes", 3, 4096, {4096, 1}, {1, 3});
    time_copy<uint8_t>("u8 planes to RGB", 3, 4096, {1, 3}, {4096, 1});
    time_copy<uint8_t>("u8 RGBA to planes", 4, 4096, {4096, 1}, {1, 4});
    time_copy<uint8_t>("u8 planes to RGBA", 4, 4096, {1, 4}, {4096, 1});
    time_copy<uint16_t>("u16 RGB to planes", 3, 2048, {2048, 1}, {1, 3});
    time_copy<float>("f32 RGB to planes", 3, 1024, {1024, 1}, {1, 3});
    time_copy<float>("f32 planes to RGB", 3, 1024, {1, 3}, {1024, 1});
    time_copy<float>("f32 every second", 1, 2048, {2048, 1}, {0, 2});
    time_copy<uint8_t>("u8 reversed", 1, 8192, {8192, 1}, {0, -1});
    time_copy<float>("f32 dense rows", 8, 500, {500, 1}, {512, 1});
    time_copy<float>("f32 border 6x2", 6, 2, {4, 1}, {4, 0});
    time_copy<float>("f32 border 6x8", 6, 8, {16, 1}, {16, -1});
}
