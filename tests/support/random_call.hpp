// Seeded arguments for a random program, and how its results are compared.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>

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

/// The types of one call's arguments, and their run-time extents.
struct random_call {
    /// No element of `arrays` is larger in magnitude.
    static constexpr int largest_element = 9;

    detail::list<detail::argument_info> infos;
    detail::list<index> integers;  // the value of each `m.symbol(i)`

    constexpr random_call() = default;

    /// One to four arguments that broadcast together. Extents are 0, 1, small, or up to 70.
    constexpr explicit random_call(std::uint64_t seed) {
        random_source random(~seed);
        const int rank = random.among({1, 2, 2, 2, 2, 3, 3, 4});
        index shape[max_rank] = {};
        index room = 3000;
        for (int axis = rank - 1; axis >= 0; --axis) {
            const index drawn = random.one_in(3) ? random.between(6, 70) : random.between(1, 5);
            shape[axis] = random.one_in(30) ? 0 : drawn < room ? drawn : room;
            room /= shape[axis] > 0 ? shape[axis] : 1;
        }
        for (int k = 0, count = random.between(1, 4); k < count; ++k) {
            detail::argument_info info{random.any_element()};
            info.rank = k == 0 || random.one_in(2) ? rank : random.between(0, rank);
            info.is_number = info.rank == 0 && !random.one_in(3);
            index extents[max_rank] = {};
            for (int axis = 0; axis < info.rank; ++axis) {
                extents[axis] = k > 0 && random.one_in(4) ? 1 : shape[axis + rank - info.rank];
                info.extents[axis] = random.one_in(4) ? extents[axis] : detail::dynamic;
            }
            if (info.is_number) extents[0] = info.element == element::boolean ? 1 : random.between(0, 5);
            add(info, std::span<const index>(extents));
        }
    }

    /// `extents` are those at run time. For a number, the first is its value.
    constexpr void add(const detail::argument_info& info, detail::items_of<index> extents) {
        infos.push_back(info);
        for (int axis = 0; axis < max_rank; ++axis)
            integers.push_back(axis < extents.size() ? extents[axis] : 0);
    }

    /// Whole numbers, for `ir::interpret`.
    constexpr detail::list<ir::array> arrays(std::uint64_t seed) const {
        random_source random(seed);
        detail::list<ir::array> all;
        for (int k = 0; k < infos.size(); ++k) {
            const element e = infos[k].element;
            ir::type t(e);
            for (; t.rank < infos[k].rank; ++t.rank) t.extents[t.rank] = integers[max_rank * k + t.rank];
            ir::array data(t);
            const int lowest = detail::is_float(e) || detail::is_signed_integer(e) ? -largest_element : 0;
            for (index i = 0; i < data.size(); ++i)
                data.set(i, random.between(lowest, e == element::boolean ? 1 : largest_element));
            if (infos[k].is_number) data.set(0, integers[max_rank * k]);
            all.push_back(data);
        }
        return all;
    }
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
