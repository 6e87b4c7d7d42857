// The routine of `sort` and `argsort` on each instruction set, beside std::stable_sort.
#include "kiln/cpu/routine/sort.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "simd/harness.hpp"
#include "support/guarded.hpp"

namespace {

using namespace kiln::detail;
using harness::scramble;
using kiln::element;
using integer = kiln::index;

struct routine {
    element key;
    bool gives_positions;
    void (*run)(const routine_block*);
};

/// The order of keys, from their bits alone, so that it holds under -ffast-math.
bool is_before(element e, std::uint64_t a, std::uint64_t b) {
    const std::uint64_t sign = std::uint64_t{1} << (8 * bytes_of(e) - 1);
    if (is_unsigned_integer(e)) return a < b;
    if (!is_float(e)) return (a ^ sign) < (b ^ sign);
    const std::uint64_t infinity = e == element::f32 ? 0x7f800000 : 0x7ff0000000000000, x = a & ~sign,
                        y = b & ~sign;
    if (x > infinity || y > infinity) return x <= infinity;
    if ((a & sign) != (b & sign)) return (a & sign) != 0 && (x != 0 || y != 0);
    return (a & sign) != 0 ? x > y : x < y;
}

constexpr int patterns = 9;

std::uint64_t key_of(element e, int pattern, std::uint64_t i, std::uint64_t n, std::uint64_t seed) {
    const int width = 8 * bytes_of(e);
    const std::uint64_t sign = std::uint64_t{1} << (width - 1), r = scramble(i + (seed << 32));
    const std::uint64_t infinity = width == 64 ? 0x7ff0000000000000 : 0x7f800000;
    const std::uint64_t edges[] = {
        0, sign, sign - 1, ~std::uint64_t{0}, infinity, infinity | sign, infinity + 1, 1};
    const std::uint64_t all[patterns] = {
        r,
        edges[r % 8],
        i,
        n - i,
        edges[seed % 8],
        std::min(i, n - i),
        std::uint64_t{1} << r % width,
        (r & 3) << (width - 3) | (r >> 8 & 63),  // alike but for their last bits
        i % (n / 9 + 1)};
    return all[pattern] & (sign | (sign - 1));
}

struct layout {
    integer lines, length, kept;
    bool is_across;  // The lines are columns, and run backwards.
};

/// Every array ends at an unreadable page, and the scratch starts as noise.
bool sorts_right(const routine& r, const layout& shape, int pattern, bool descends) {
    const auto [lines, length, kept, is_across] = shape;
    const integer in = bytes_of(r.key), out = r.gives_positions ? 8 : in;
    const integer scratch_bytes = sort_job{length, kept, in == 8 ? 8 : 4, r.gives_positions}.bytes();
    static const support::guarded_memory source(1 << 20), target(1 << 20), scratch(1 << 21);
    const auto place = [&](const support::guarded_memory& m, integer n, integer size) {
        std::byte* const start = m.last<std::byte>(lines * n * size);
        return is_across ? routine_operand{start + (n - 1) * lines * size, {size, -lines * size}, 0}
                         : routine_operand{start, {n * size, size}, 0};
    };
    const routine_operand operands[] = {place(source, length, in), place(target, kept, out)};
    const auto at = [&](int k, integer line, integer i) {
        return operands[k].data + line * operands[k].strides[0] + i * operands[k].strides[1];
    };
    std::vector<std::uint64_t> keys(lines * length);
    for (integer i = 0; i < lines * length; ++i) {
        keys[i] = key_of(r.key, pattern, i % length, length, i / length + length);
        std::memcpy(at(0, i / length, i % length), &keys[i], in);
    }
    std::memset(scratch.last<std::byte>(scratch_bytes), 0x93, scratch_bytes);
    routine_block block{};
    block.rank = block.result_rank = 2, block.extents[0] = lines, block.extents[1] = length;
    block.operands = operands, block.inputs = 1, block.result_extent = kept;
    block.call.axis = 1, block.call.option = descends ? 1 : 0;
    block.scratch = scratch.last<std::byte>(scratch_bytes);
    r.run(&block);

    std::vector<std::uint64_t> order(length);
    for (integer line = 0; line < lines; ++line) {
        const std::uint64_t* const own = &keys[line * length];
        std::iota(order.begin(), order.end(), 0);
        std::stable_sort(order.begin(), order.end(), [&](auto a, auto b) {
            return descends ? is_before(r.key, own[b], own[a]) : is_before(r.key, own[a], own[b]);
        });
        for (integer i = 0; i < kept; ++i) {
            const std::uint64_t expected = r.gives_positions ? order[i] : own[order[i]];
            if (std::memcmp(at(1, line, i), &expected, out) != 0) return false;
        }
    }
    return true;
}

void check(const routine& r) {
    std::vector<layout> layouts = {{70, 1, 1, false},      {131, 3, 3, false},    {67, 9, 4, true},
                                   {19, 32, 32, true},     {2, 31, 1, false},     {3, 100, 7, true},
                                   {2, 60, 9, false},      {2, 700, 5, true},     {3, 128, 16, false},
                                   {2, 1000, 600, true},   {2, 4097, 1, false},   {1, 13000, 9, true},
                                   {1, 20001, 300, false}, {1, 9001, 9001, false}};
    for (integer n = 33; n < 600; n += n < 70 ? 1 : 31) layouts.push_back({1, n, n, false});
    for (const integer n : {127, 128, 129, 256, 257}) layouts.push_back({2, n, n, false});
    for (const layout& shape : layouts)
        for (int i = 0; i < 2 * patterns; ++i)
            if (!sorts_right(r, shape, i / 2, i % 2 == 1))
                FAIL(name_of(r.key) << (r.gives_positions ? " positions" : " values") << ": " << shape.kept
                                    << " of " << shape.length << ", pattern " << i / 2
                                    << (i % 2 == 1 ? ", descending" : ""));
    SUCCEED();
}

template <element Key, bool GivesPositions, class Isa>
void check() {
    INFO(Isa::name);
    check({Key, GivesPositions, &sort_block<Key, GivesPositions, Isa>});
}

}  // namespace

TEST_CASE("each instruction set sorts floats, and finds the order of doubles") {
    harness::for_each_isa(
        []<class Isa>() { check<element::f32, false, Isa>(), check<element::f64, true, Isa>(); });
}

TEST_CASE("keys of each width and kind") {
    using isa = kiln::simd::native;
    check<element::i8, false, isa>(), check<element::u16, false, isa>(), check<element::u32, false, isa>();
    check<element::i64, false, isa>(), check<element::f32, true, isa>();
}
