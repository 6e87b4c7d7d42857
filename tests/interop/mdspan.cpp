#include "kiln/interop/mdspan.hpp"

#include <algorithm>

#include "interop/checks.hpp"

namespace md = kiln::detail::md;
using namespace kiln::literals;

namespace {

/// Each element's address, whichever operator this mdspan has.
auto cells(auto span) {
    return [span](kiln::index y, kiln::index x) -> auto& { return span[std::array{y, x}]; };
}

/// Row-major, but starting one element past the handle.
struct layout_shifted {
    template <class Extents>
    struct mapping : md::layout_right::mapping<Extents> {
        using layout_type = layout_shifted;
        using md::layout_right::mapping<Extents>::mapping;
        auto operator()(auto... at) const {
            return 1 + md::layout_right::mapping<Extents>::operator()(at...);
        }
    };
};

}  // namespace

TEST_CASE("an mdspan of any strided layout gives a view") {
    float data[40] = {};
    using extents = md::extents<int, std::dynamic_extent, 3>;
    const auto agrees = [](auto span) {
        const auto v = kiln::from_mdspan(span);
        static_assert(std::is_same_v<decltype(v.shape()), decltype(kiln::shape(4, 3_c))>);
        return v.extent(0) == 4 && checks::same_cells(v, cells(span), 4, 3);
    };
    CHECK(agrees(md::mdspan<float, extents>(data, 4)));
    CHECK(agrees(md::mdspan<float, extents, md::layout_left>(data, 4)));
    CHECK(agrees(md::mdspan<float, extents, layout_shifted>(data, 4)));
    const md::layout_stride::mapping<extents> pitched(extents(4), std::array{10, 2});
    CHECK(agrees(md::mdspan<float, extents, md::layout_stride>(data, pitched)));

    static_assert(
        checks::is_read_only<decltype(kiln::from_mdspan(md::mdspan<const float, extents>(data, 4)))>);
    CHECK(&kiln::from_mdspan(md::mdspan<float, md::extents<int>>(data))() == data);
    CHECK(kiln::from_mdspan(md::mdspan<float, extents>(nullptr, 0)).size() == 0);
}

TEST_CASE("a view gives an mdspan") {
    auto t = checks::counting<int>(4, 6_c);
    // [both-ways]
    auto whole = kiln::to_mdspan(t);                       // layout_right
    auto band = kiln::to_mdspan(kiln::slice(t, 1, 1, 4));  // layout_stride
    kiln::view_of<int, 2> again = kiln::from_mdspan(band);
    // [/both-ways]
    static_assert(
        std::is_same_v<decltype(whole), md::mdspan<int, md::extents<kiln::index, std::dynamic_extent, 6>>>);
    static_assert(std::is_const_v<decltype(kiln::to_mdspan(std::as_const(t)))::element_type>);
    CHECK(checks::same_cells(cells(whole), t, 4, 6));
    CHECK(checks::same_cells(cells(band), kiln::slice(t, 1, 1, 4), 4, 3));
    CHECK(checks::same_cells(cells(band), again, 4, 3));
    CHECK(checks::same_cells(cells(kiln::to_mdspan(kiln::transpose(t))), kiln::transpose(t), 6, 4));
    CHECK(kiln::to_mdspan(kiln::select(kiln::select(t, 0, 1), 0, 2)).data_handle() == &t(1, 2));
    CHECK(kiln::to_mdspan(kiln::expand_dims(kiln::select(t, 0, 1), 0)).stride(0) == 6);
    CHECK(kiln::to_mdspan(kiln::slice(kiln::flip(t, 0), 1, 0, 0)).empty());
}

TEST_CASE("layouts that mdspan forbids are errors") {
    auto t = checks::counting<int>(4, 6);
    CHECK_FAILS(kiln::to_mdspan(kiln::flip(t, 1)), "shape (4, 6) with strides (6, -1) is flipped");
    CHECK_FAILS(kiln::to_mdspan(kiln::view(t.data(), kiln::shape(4, 6), kiln::strides(0, 1))), "repeats");
    CHECK_FAILS(kiln::to_mdspan(kiln::view(t.data(), kiln::shape(4, 6), kiln::strides(1, 1))), "repeats");
    auto odd = checks::counting<int>(2, 5);
    CHECK_FAILS(kiln::to_mdspan(kiln::slice(odd, 1, 0, kiln::end, 2)), "shape (2, 3) with strides (5, 2)");
    CHECK(kiln::to_mdspan(kiln::slice(t, 1, 0, kiln::end, 2)).stride(1) == 2);
}

TEST_CASE("a layout is taken just if some order of its axes meets the standard's precondition") {
    using numbers = std::array<kiln::index, 3>;
    const auto is_allowed = [](const numbers& extents, const numbers& steps) {
        std::array order{0, 1, 2};
        do {
            kiln::index least = 1;
            const auto comes_next = [&](int axis) {
                return extents[axis] == 1 || steps[axis] >= std::exchange(least, steps[axis] * extents[axis]);
            };
            if (comes_next(order[0]) && comes_next(order[1]) && comes_next(order[2])) return true;
        } while (std::ranges::next_permutation(order).found);
        return false;
    };
    int data[64] = {};
    for (int n = 0; n < 27 * 512; ++n) {
        const numbers e{1 + n % 3, 1 + n / 3 % 3, 1 + n / 9 % 3}, s{n / 27 % 8, n / 216 % 8, n / 1728};
        const kiln::view v(data, kiln::shape(e[0], e[1], e[2]), kiln::strides(s[0], s[1], s[2]));
        CAPTURE(n);
        REQUIRE((checks::error_of([&] { kiln::to_mdspan(v); }) == "no error") == is_allowed(e, s));
    }
}
