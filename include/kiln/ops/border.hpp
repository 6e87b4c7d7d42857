#pragma once

#include "kiln/ir/border.hpp"
#include "kiln/ops/value.hpp"

namespace kiln {

/// How a stencil continues an axis past its ends: the modes of `numpy.pad`, continued periodically.
struct border {
    static const border edge;       ///< a a | a b c | c c
    static const border reflect;    ///< c b | a b c | b a
    static const border symmetric;  ///< b a | a b c | c b
    static const border wrap;       ///< b c | a b c | a b
    static const border zero;       ///< 0 0 | a b c | 0 0
    static const border valid;      ///< For `correlate`: the axis shrinks, and nothing outside is read.

    template <element_type T>
    static constexpr border constant(T fill) {
        return {ir::border_mode::constant, detail::literal_state(fill)};
    }

    friend constexpr bool operator==(const border& a, const border& b) {
        return a.mode == b.mode && a.fill.element == b.fill.element && a.fill.bits == b.fill.bits;
    }

    ir::border_mode mode = ir::border_mode::edge;
    detail::value_state fill = detail::literal_state(0);
};

inline constexpr border border::edge{ir::border_mode::edge};
inline constexpr border border::reflect{ir::border_mode::reflect};
inline constexpr border border::symmetric{ir::border_mode::symmetric};
inline constexpr border border::wrap{ir::border_mode::wrap};
inline constexpr border border::zero{ir::border_mode::constant};
inline constexpr border border::valid{ir::border_mode::valid};

}  // namespace kiln
