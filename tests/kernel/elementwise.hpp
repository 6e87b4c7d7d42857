// Awkward values of each element type, and an element-by-element comparison with the interpreter.
#pragma once

#include <cstdint>
#include <limits>

#include "kernel/harness.hpp"

namespace harness {

template <class T>
std::vector<T> awkward_values() {
    using limits = std::numeric_limits<T>;
    std::vector<T> all{T{0}, T{1}, limits::max(), limits::lowest()};
    if constexpr (std::is_floating_point_v<T>) {
        for (const double x :
             {0.3, 0.5, 1.5, 2.5, 7.0, 127.5, 255.5, 300.0, 7e4, 0x1p31, 0x1p32, 0x1p63, 0x1p64})
            all.insert(all.end(), {static_cast<T>(x), static_cast<T>(-x)});
        all.insert(all.end(), {T{-0.0}, T{-1}, limits::infinity(), -limits::infinity(), limits::quiet_NaN()});
    } else if constexpr (!std::is_same_v<T, bool>) {
        for (const std::int64_t x : {-1, 2, -2, 3, 7, -7, 8, 16, 31, 64, 100, 200, -300, 70'001, 16'777'217})
            all.push_back(static_cast<T>(x));
        all.insert(all.end(), {static_cast<T>(limits::max() / 2 + 2), static_cast<T>(limits::max() - 1)});
    }
    return all;
}

/// Floats may be `ulps` apart. Zeros of either sign are equal, and so are NaNs.
inline bool is_near(const kiln::ir::array& a, const kiln::ir::array& b, kiln::index i, int ulps) {
    if (word_at(a, i) == word_at(b, i)) return true;
    const kiln::element e = a.type().element;
    if (!kiln::detail::is_float(e)) return false;
    const auto x = a.get<double>(i);
    const auto y = b.get<double>(i);
    if (!std::isfinite(x) || !std::isfinite(y)) return std::isnan(x) && std::isnan(y);
    const double ulp = e == kiln::element::f32 ? std::max(0x1p-23 * std::abs(x), 0x1p-149)
                                               : std::max(0x1p-52 * std::abs(x), 0x1p-1074);
    return std::abs(x - y) <= ulps * ulp;
}

inline void check_each_element(const arrays& given, const arrays& expected, const arrays& got, int ulps) {
    REQUIRE(expected.size() == got.size());
    for (std::size_t r = 0; r < got.size(); ++r) {
        REQUIRE(expected[r].type() == got[r].type());
        kiln::index i = 0;
        while (i < got[r].size() && is_near(expected[r], got[r], i, ulps)) ++i;
        if (i < got[r].size())
            FAIL_CHECK("result " << r << " of " << given[0].get<double>(i) << " and "
                                 << given[1].get<double>(i) << " is " << got[r].get<double>(i) << ", not "
                                 << expected[r].get<double>(i));
    }
}

/// Every pair of awkward values, repeated so that each meets whole vectors and some meet a tail.
template <class A, class B = A, class Kernel>
void check_all_pairs(const Kernel& kernel, int ulps = 0) {
    const std::vector<A> firsts = awkward_values<A>();
    const std::vector<B> seconds = awkward_values<B>();
    const std::size_t count = (firsts.size() * seconds.size() / 256 + 1) * 256 + 67;
    auto a = kiln::empty<A>(kiln::shape(count));
    auto b = kiln::empty<B>(kiln::shape(count));
    for (std::size_t i = 0; i < count; ++i) {
        a(i) = firsts[i % firsts.size()];
        b(i) = seconds[i / firsts.size() % seconds.size()];
    }
    check_each_element({to_array(a), to_array(b)}, interpreted(kernel, a, b), to_arrays(kernel(a, b)), ulps);
}

}  // namespace harness
