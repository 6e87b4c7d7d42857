// Seeded numbers, and how the interpreter's arrays are compared.
#pragma once

#include <cstdint>
#include <initializer_list>

#include "kiln/ir/interpret.hpp"
#include "kiln/ops/tracer.hpp"

namespace kiln::test {

/// The same numbers with every compiler and library, in constant expressions too.
class random_source {
public:
    constexpr explicit random_source(std::uint64_t seed) : state_(seed * 0xD1342543DE82EF95ULL + 1) {}

    /// From `low` to `high`, both included.
    constexpr int between(index low, index high) {
        state_ = state_ * 6364136223846793005ULL + 1442695040888963407ULL;
        return static_cast<int>(low + static_cast<index>(state_ >> 33) % (high - low + 1));
    }
    constexpr int below(index count) { return between(0, count - 1); }
    constexpr bool one_in(int count) { return below(count) == 0; }
    template <class T>
    constexpr T among(std::initializer_list<T> items) {
        return items.begin()[below(static_cast<index>(items.size()))];
    }

    constexpr element any_element() {
        using enum element;
        return one_in(2) ? f32
                         : among({boolean, i8, i16, i32, i32, i64, u8, u8, u16, u32, u64, f64, element::f16,
                                  element::bf16});
    }

private:
    std::uint64_t state_;
};

/// Equal types and elements. The two zeros are equal, since the order of a sum or a maximum decides between
/// them, and so are two NaNs. Floats may differ by `tolerance` times the largest finite magnitude, or
/// times 1.
constexpr bool same_values(const ir::array& a, const ir::array& b, double tolerance = 0) {
    if (a.type() != b.type()) return false;
    const auto magnitude = [](double x) { return x < 0 ? -x : x; };
    double scale = 1;
    for (index i = 0; i < a.size(); ++i)
        if (const double x = magnitude(a.get<double>(i)); x > scale && x < 1e300) scale = x;
    for (index i = 0; i < a.size(); ++i) {
        if (word_at(a, i) == word_at(b, i)) continue;
        if (!detail::is_float(a.type().element)) return false;
        if (detail::is_nan_word(word_at(a, i)) && detail::is_nan_word(word_at(b, i))) continue;
        if (!(magnitude(a.get<double>(i) - b.get<double>(i)) <= tolerance * scale)) return false;
    }
    return true;
}

}  // namespace kiln::test
