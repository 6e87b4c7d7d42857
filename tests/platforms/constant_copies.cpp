// Optimised copies of constants whose leading words are equal and whose others are 0. With AVX-512, g++ 12.2
// repeats the leading word over them all if it can see them.
#include <array>
#include <cstdint>
#include <kiln/kiln.hpp>
#include <string>
#include <support/test.hpp>

namespace {

using namespace kiln::literals;
using kiln::value;

/// Apart from its caller, so that the elements must really be in memory.
template <class T>
[[gnu::noinline]] std::string as_text(const T* data, int count) {
    asm volatile("" : "+r"(data) : : "memory");
    std::string text;
    for (int i = 0; i < count; ++i) text += std::to_string(static_cast<int>(data[i]));
    return text;
}

[[gnu::noinline]] std::string from_braces() {
    const kiln::tensor_of<double, 1> t{1.0, 1.0, 0.0, 0.0};
    return as_text(t.data(), 4);
}

[[gnu::noinline]] std::string from_nested_braces() {
    const kiln::tensor_of<float, 2> t{{1, 2, 1, 2, 0, 0, 0, 0}, {3, 3, 3, 3, 3, 3, 0, 0}};
    return as_text(t.data(), 16);
}

[[gnu::noinline]] std::string from_another_tensor() {
    auto t = kiln::zeros<std::int64_t>(kiln::shape(4_c));
    t(0) = t(1) = t(2) = 4;
    const std::array copies{t};
    return as_text(copies[0].data(), 4);
}

[[gnu::noinline]] std::string through_a_kernel() {
    static constexpr std::array<double, 4> given{1, 1, 0, 0};
    const auto t = kiln::kernel([](value x) { return x + kiln::constant({2.0, 2.0, 0.0, 0.0}); })(
        kiln::view(given.data(), kiln::shape(4_c)));
    return as_text(t.data(), 4);
}

}  // namespace

TEST_CASE("tensors keep their trailing zeros") {
    CHECK(from_braces() == "1100");
    CHECK(from_nested_braces() == "1212000033333300");
    CHECK(from_another_tensor() == "4440");
    CHECK(through_a_kernel() == "3300");
}

TEST_CASE("explain() keeps the trailing zeros of an operation's attributes") {
    const kiln::kernel around{[](value x) {
        constexpr kiln::border edge = kiln::border::edge;
        value sum = neighbor(x, 0, -1, edge) + neighbor(x, 0, 1, edge);
        for (const int axis : {1, 2}) sum += neighbor(x, axis, -1, edge) + neighbor(x, axis, 1, edge);
        return slice(slice(slice(0.4F * x + 0.1F * sum, 0, 1, -1), 1, 1, -1), 2, 1, -1);
    }};
    const auto x = kiln::zeros<float>(kiln::shape(4, 4, 4));
    CHECK(around.plan(x).explain().find("{1, 1, 0, 0}") != std::string::npos);
}
