#include "../../examples/photo/corners.hpp"

#include "support/test.hpp"

TEST_CASE("a rectangle gets a square at each corner, and nowhere else") {
    using namespace kiln::literals;
    auto picture = kiln::zeros<std::uint8_t>(kiln::shape(60, 90, 3_c));
    for (int y = 15; y < 45; ++y)
        for (int x = 20; x < 70; ++x)
            for (int c = 0; c < 3; ++c) picture(y, x, c) = 200;

    const auto marked = photo::mark_corners(picture);
    int changed[2][2] = {};
    for (int y = 0; y < 60; ++y) {
        for (int x = 0; x < 90; ++x) {
            if (marked(y, x, 0) == picture(y, x, 0)) continue;
            REQUIRE(std::abs(y - (y < 30 ? 15 : 44)) <= 6);
            REQUIRE(std::abs(x - (x < 45 ? 20 : 69)) <= 6);
            ++changed[y / 30][x / 45];
        }
    }
    for (const auto& half : changed)
        for (const int count : half) CHECK(count == 11 * 11 - 7 * 7);
}
