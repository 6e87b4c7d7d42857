#include <algorithm>
#include <array>
#include <boost/hana/equal.hpp>
#include <boost/hana/integral_constant.hpp>
#include <boost/hana/less.hpp>
#include <boost/hana/type.hpp>
#include <compare>
#include <deque>
#include <functional>
#include <memory>
#include <random>
#include <span>
#include <stdexcept>
#include <string>
#include <tuple>
#include <vector>

#include "kiln/util/simultaneous_sort.hpp"
#include "support/test.hpp"

namespace hana = boost::hana;

namespace {

template <class Compare>
void check_against_stable_sort(Compare compare) {
    std::mt19937 random(1);
    for (int count = 0; count < 300; ++count) {
        std::vector<int> major;
        std::deque<int> minor;
        std::vector<int> position;
        std::vector<std::tuple<int, int, int>> rows;
        for (int i = 0; i < count; ++i) {
            major.push_back(static_cast<int>(random() % 7));
            minor.push_back(static_cast<int>(random() % 5));
            position.push_back(i);
            rows.emplace_back(major.back(), minor.back(), i);
        }
        const bool two_keys = count % 3 == 0;
        std::stable_sort(rows.begin(), rows.end(), [&](const auto& a, const auto& b) {
            return std::pair(std::get<0>(a), two_keys ? std::get<1>(a) : 0) <
                   std::pair(std::get<0>(b), two_keys ? std::get<1>(b) : 0);
        });
        if (two_keys)
            kiln::simultaneous_sort(compare, kiln::keys(std::span(major), minor), position);
        else
            kiln::simultaneous_sort(compare, major, minor, std::span(position));
        int wrong = 0;
        for (int i = 0; i < count; ++i) wrong += rows[i] != std::tuple(major[i], minor[i], position[i]);
        REQUIRE(wrong == 0);
    }
}

constexpr bool sorts_in_a_constant_expression(int count) {
    int keys[100] = {};
    std::array<int, 100> twice{};
    for (int i = 0; i < count; ++i) twice[i] = 2 * (keys[i] = i * 37 % count);
    kiln::simultaneous_sort(std::less{}, std::span(keys, count), std::span(twice.data(), count));
    for (int i = 0; i < count; ++i)
        if (keys[i] != i || twice[i] != 2 * i) return false;
    return true;
}
static_assert(sorts_in_a_constant_expression(0) && sorts_in_a_constant_expression(5) &&
              sorts_in_a_constant_expression(100));

}  // namespace

TEST_CASE("simultaneous_sort agrees with std::stable_sort for every kind of comparison") {
    check_against_stable_sort(std::less{});
    check_against_stable_sort(std::compare_three_way{});
    check_against_stable_sort([](int a, int b) { return a - b; });
}

TEST_CASE("simultaneous_sort moves companions of any kind") {
    // [sort]
    int strides[] = {1, 640, 1};
    std::vector<std::string> names = {"x", "y", "channel"};
    kiln::simultaneous_sort(std::greater{}, strides, names);
    CHECK(names == std::vector<std::string>{"y", "x", "channel"});
    // [/sort]

    std::array<std::unique_ptr<int>, 3> owners = {std::make_unique<int>(3), std::make_unique<int>(1),
                                                  std::make_unique<int>(2)};
    std::vector<bool> flags = {true, false, false};
    kiln::simultaneous_sort([](const auto& a, const auto& b) { return *a < *b; }, owners, flags);
    CHECK(std::array{*owners[0], *owners[1], *owners[2]} == std::array{1, 2, 3});
    CHECK(flags == std::vector{false, false, true});
}

TEST_CASE("simultaneous_sort compares O(n log n) times") {
    std::vector<int> keys(1 << 14);
    for (int i = 0; i < 1 << 14; ++i) keys[i] = -i;
    int comparisons = 0;
    kiln::simultaneous_sort([&](int a, int b) { return ++comparisons, a < b; }, keys);
    CHECK(std::is_sorted(keys.begin(), keys.end()));
    CHECK(comparisons <= 15 << 14);
}

TEST_CASE("simultaneous_sort moves nothing when it fails") {
    std::vector keys = {3, 1, 2};
    std::vector shorter = {1, 2};
    CHECK_THROWS_WITH(kiln::simultaneous_sort(std::less{}, keys, shorter),
                      "simultaneous_sort: the ranges have unequal lengths (3, 2)");
    CHECK_THROWS_AS(kiln::simultaneous_sort(std::less{}, kiln::keys(keys, shorter)), kiln::error);
    const auto refuses_two = [](int a, int b) { return a == 2 ? throw std::range_error("two") : a < b; };
    CHECK_THROWS_AS(kiln::simultaneous_sort(refuses_two, keys), std::range_error);
    CHECK(keys == std::vector{3, 1, 2});
}

TEST_CASE("simultaneous_sort sorts Hana tuples at compile time") {
    // [sort_tuples]
    const auto smaller = [](auto a, auto b) { return hana::sizeof_(a) < hana::sizeof_(b); };
    const auto sorted = kiln::simultaneous_sort(smaller, hana::tuple_t<double, char, float>,
                                                hana::make_tuple(0.5, 'c', "float"));
    const auto values = hana::at_c<1>(sorted);  // ('c', "float", 0.5)
    // [/sort_tuples]
    STATIC_REQUIRE(std::is_same_v<decltype(values), const hana::tuple<char, const char*, double>>);
    CHECK(hana::at_c<2>(values) == 0.5);

    constexpr auto two_keys =
        kiln::simultaneous_sort([](int a, int b) { return a <=> b; },
                                kiln::keys(hana::tuple_c<int, 1, 0, 1, 1>, hana::tuple_c<int, 5, 9, 4, 5>),
                                hana::make_tuple('a', 'b', 'c', 'd'));
    STATIC_REQUIRE(hana::at_c<2>(two_keys) == hana::make_tuple('b', 'c', 'a', 'd'));

    const auto owners = kiln::simultaneous_sort(std::less{}, hana::tuple_c<int, 2, 1>,
                                                hana::make_tuple(std::make_unique<int>(7), 0));
    CHECK(*hana::at_c<1>(hana::at_c<1>(owners)) == 7);
    STATIC_REQUIRE(std::is_same_v<decltype(kiln::simultaneous_sort(std::less{}, hana::make_tuple())),
                                  hana::tuple<hana::tuple<>>>);
}
