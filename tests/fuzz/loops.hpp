// Loops for random programs. `g` is a function made of a program's earlier steps, so it may do anything.
#pragma once

#include <tuple>

#include "kiln/ops/ops.hpp"

namespace fuzz {

using value_pair = std::tuple<kiln::value, kiln::value>;

/// The first, the second, or for 3 their sum.
constexpr kiln::value part(int which, const value_pair& both) {
    if (which == 1) return std::get<0>(both);
    if (which == 2) return std::get<1>(both);
    return std::get<0>(both) + std::get<1>(both);
}

constexpr kiln::value cast_like(const kiln::value& x, const kiln::value& model) {
    return kiln::detail::conversion(kiln::ir::opcode::cast, x, model.element());
}

template <class G>
constexpr kiln::value repeated(const G& g, const kiln::value& start, const kiln::size& low,
                               const kiln::size& high) {
    return kiln::fori_loop(
        low, high, [&](const kiln::value&, const kiln::value& s) { return cast_like(g(s), s); }, start);
}

/// The start may be a number, or smaller than `x`.
template <class G>
constexpr kiln::value fed(const G& g, const kiln::value& start, const kiln::value& x,
                          const kiln::size& count) {
    return kiln::fori_loop(
        0, count, [&](const kiln::value& i, const kiln::value& s) { return g(s + x) - i; }, start);
}

/// One part of the next state is just the other part of this one.
template <class G>
constexpr value_pair alternated(const G& g, const kiln::value& a, const kiln::value& b,
                                const kiln::size& count) {
    const auto step = [&](const kiln::value&, const value_pair& s) {
        const auto& [older, newer] = s;
        return value_pair{newer, cast_like(maximum(g(older), newer) + 1, a)};
    };
    return kiln::fori_loop(0, count, step, value_pair{a, cast_like(b, a)});
}

/// The second part of the state keeps its own shape and type. Gives the stack of the first, and the last of
/// the second.
template <class G>
constexpr value_pair driven(const G& g, const kiln::value& a, const kiln::value& b, const kiln::size& count) {
    const auto step = [&](const value_pair& s, const kiln::value& i) {
        const auto& [x, drive] = s;
        return std::tuple{value_pair{cast_like(g(x) + drive, x), cast_like(drive + i, drive)}, x};
    };
    const auto [last, ys] = kiln::scan(step, value_pair{a, b}, kiln::arange(count));
    return {ys, std::get<1>(last)};
}

/// The step's number is an index, and may be a bad one.
template <class G>
constexpr kiln::value indexed(const G& g, const kiln::value& x, const kiln::size& count, kiln::index axis) {
    const auto step = [&](const kiln::value& i, const kiln::value& s) {
        return cast_like(g(s) + expand_dims(take(x, i, axis), axis), s);
    };
    return kiln::fori_loop(0, count, step, x);
}

/// What a condition has one element for.
enum class tested { each, lines, all };

/// Gives the state and the number of steps.
template <class G>
constexpr value_pair repeated_while(const G& g, const kiln::value& start, const kiln::value& bound,
                                    const kiln::size& most, tested how, kiln::index axis = 0) {
    const auto goes_on = [&](const value_pair& s) {
        kiln::value test = std::get<0>(s) < bound;
        if (how == tested::lines) test = any(test, axis, kiln::keepdims);
        if (how == tested::all) test = any(test);
        return test & (std::get<1>(s) < most);
    };
    const auto step = [&](const value_pair& s) {
        const auto& [x, count] = s;
        return value_pair{cast_like(g(x), x), count + 1};
    };
    return kiln::while_loop(goes_on, step, value_pair{start, 0});
}

/// Follows indices until they leave the table, so that most finished elements hold a bad one.
constexpr value_pair chased(const kiln::value& start, const kiln::value& table, const kiln::size& most) {
    const auto goes_on = [&](const value_pair& s) {
        const auto& [at, count] = s;
        return (at >= -2) & (at < table.extent(0)) & (count < most);
    };
    const auto step = [&](const value_pair& s) {
        const auto& [at, count] = s;
        return value_pair{kiln::cast<int>(take(table, at, 0)), count + 1};
    };
    return kiln::while_loop(goes_on, step, value_pair{kiln::cast<int>(start), kiln::cast<std::int16_t>(0)});
}

/// The last state gets the axis back, so that it broadcasts with the items.
template <class G>
constexpr value_pair scanned(const G& g, const kiln::value& start, const kiln::value& xs, kiln::index axis) {
    const auto step = [&](const kiln::value& s, const kiln::value& x) {
        const kiln::value y = g(s);
        return value_pair{cast_like(y + x, s), y};
    };
    const auto [last, ys] = kiln::scan(step, start, xs, axis);
    return {expand_dims(last, axis), ys};
}

constexpr value_pair decayed(const kiln::value& xs, kiln::index axis) {
    const auto step = [](const kiln::value& s, const kiln::value& x) {
        const kiln::value y = s * 0.5 + x;
        return value_pair{y, y};
    };
    const auto [last, ys] = kiln::scan(step, 0, xs, axis);
    return {expand_dims(last, axis), ys};
}

/// Its state, its items and what it scans are all pairs.
constexpr value_pair delay_line(const kiln::value& a, const kiln::value& b, kiln::index axis) {
    const auto step = [](const value_pair& s, const value_pair& x) {
        const auto& [older, newer] = s;
        const kiln::value y = where(std::get<1>(x) > 0, older + std::get<0>(x), std::get<0>(x));
        return std::tuple{value_pair{newer, y}, value_pair{older, y > newer}};
    };
    return std::get<1>(kiln::scan(step, value_pair{1, 0}, value_pair{a, b}, axis));
}

}  // namespace fuzz
