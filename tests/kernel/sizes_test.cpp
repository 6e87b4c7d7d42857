// A size that a body computes may be negative, or may overflow. The call then fails before it writes.
#include <array>
#include <cstdint>

#include "kernel/harness.hpp"

namespace {

using namespace harness;
using kiln::size;
using kiln::value;
using vector = kiln::tensor_of<float, 1>;

constexpr kiln::index big = kiln::index{1} << 32;

enum way { padding, repeating, resizing, counting, filling, broadcasting, reshaping, dividing, ways };

/// Only a corner of each grown value is kept, so that nothing but the check can notice its size.
constexpr kiln::kernel corners{[](value x, size width, size times, size length, size count, size side,
                                  size rows, size columns, size n) {
    const auto last = [](const value& grown) { return slice(grown, -1, -1); };
    const auto corner = [&](const value& grown) { return last(select(grown, 0, -1)); };
    return std::tuple{x + 1, last(pad(x, 0, width, width, kiln::border::wrap)) + last(repeat(x, times, 0)) +
                                 last(resize(x, {length * length}, {0}, kiln::interp::nearest)) +
                                 last(kiln::arange(count * count)) +
                                 corner(kiln::full<float>({side, side}, 1)) +
                                 corner(broadcast_to(x, {rows * rows, 4})) +
                                 corner(reshape(x, {columns, columns})) + last(kiln::arange(n * n / n))};
}};

/// The error when one size is `n` and the others are good. It is the same for each kind of call.
std::string error_with(way which, kiln::index n) {
    std::array<kiln::index, ways> sizes{2, 2, 2, 2, 2, 2, 2, 2};
    sizes[which] = n;
    const auto error_in = [&](const auto& call) { return error_of([&] { std::apply(call, sizes); }); };
    vector x{1, 2, 3, 4}, out{7};
    std::string error = error_in([&](auto... each) { corners.into(x, out)(x, each...); });
    CHECK(error_in([&](auto... each) { corners.plan(x, each...); }) == error);
    CHECK(error_in([&](auto... each) { corners(std::move(x), each...); }) == error);
    CHECK(values(x) == numbers{1, 2, 3, 4});  // NOLINT(bugprone-use-after-move): the call failed
    CHECK(out(0) == 7);
    return error;
}

}  // namespace

TEST_CASE("a negative size is refused") {
    CHECK(error_with(padding, -1) == "pad: the width -1 is negative");
    CHECK(error_with(repeating, -1) == "repeat: the count -1 is negative");
    CHECK(error_with(filling, -1) == "full: the extent -1 is negative");
    CHECK(error_with(reshaping, -2) == "reshape: the extent -2 is negative");
}

TEST_CASE("a size that overflows is refused, even if its value is never stored") {
    const std::string too_long = "kernel: an extent computed in the body overflows 64 bits";
    CHECK(error_with(padding, INT64_MAX / 2) == too_long);
    CHECK(error_with(repeating, INT64_MAX / 2) == too_long);
    for (const way which : {resizing, counting, broadcasting, dividing})
        CHECK(error_with(which, big) == too_long);
    CHECK(error_with(filling, big) == "kernel: the size of shape (4294967296, 4294967296) overflows 64 bits");
    CHECK(contains(error_with(broadcasting, big / 2), "overflows 64 bits"));
    // The square of this is 4 in wrapping arithmetic.
    CHECK(contains(error_with(reshaping, INT64_MAX - 1), "cannot reshape"));
}

TEST_CASE("a huge size that fits is exact") {
    const auto [next, total] = corners(vector{1, 2, 3, 4}, big + 1, big, 1000, 2, big / 2, big / 8, 2, 3);
    CHECK(values(next) == numbers{2, 3, 4, 5});
    CHECK(values(total) == numbers{1 + 4 + 4 + 3 + 1 + 4 + 4 + 2});
}

TEST_CASE("a result too large for any memory is refused") {
    constexpr kiln::kernel grow{[](value x, size n) { return std::tuple{x + 1, repeat(x, n, 0)}; }};
    vector x{1, 2};
    CHECK(error_of([&] { grow(std::move(x), INT64_MAX / 4); }) ==
          "kernel: the size of a result or a stored value overflows the address space");
    CHECK(values(x) == numbers{1, 2});  // NOLINT(bugprone-use-after-move): the call failed
}
