// The maths functions, for float and double. docs/simd.md gives the error of each.
#pragma once

#include "kiln/simd/enter.hpp"
#include "kiln/simd/math/bits.hpp"
#include "kiln/simd/math/constant_power.hpp"
#include "kiln/simd/math/erf.hpp"
#include "kiln/simd/math/hyperbolic.hpp"
#include "kiln/simd/math/pow.hpp"
#include "kiln/simd/math/trig.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL::lanewise {

template <class Function, class V>
struct in_memory {
    template <class... Pointers>
    static KILN_INLINE void run(lane_of<V>* result, Pointers... operands) {
        write(result, Function::of(read<V>(operands)...));
    }
};

/// Every function runs on whole registers, so a lane gets the same bits in a vector of any length.
/// A long one is called, not inlined: a file then compiles it once, however often it is used.
template <class Function, class V, class... Same>
KILN_INLINE V on_registers(V x, Same... others) {
    if constexpr (is_wide<V>) {
        return {on_registers<Function>(x.low, others.low...), on_registers<Function>(x.high, others.high...)};
    } else if constexpr (used_bytes<V> < V::isa::bytes) {
        return low_half(on_registers<Function>(join(x, x), join(others, others)...));
    } else if constexpr (lane_bytes<V> <= Function::inlined_up_to) {
        return Function::of(x, others...);
    } else {
        alignas(V::isa::bytes) lane_of<V> first[V::lanes];
        write(first, x);
        if constexpr (sizeof...(others) == 0) {
            enter<typename V::isa, in_memory<Function, V>>(first, first);
        } else {
            alignas(V::isa::bytes) lane_of<V> second[V::lanes];
            write(second, others...);
            enter<typename V::isa, in_memory<Function, V>>(first, first, second);
        }
        return read<V>(first);
    }
}

/// For arguments that are at most 0, or NaN.
struct exp_of_non_positive {
    static constexpr int inlined_up_to = 8;
    template <class V>
    static KILN_INLINE V of(V x) {
        return exp_of<false>(x);
    }
};

}  // namespace kiln::KILN_DETAIL::lanewise

// `inlined_bytes` is the largest element for which the function is inlined.
#define KILN_REGISTER_FUNCTION(name, inlined_bytes)           \
    namespace detail::lanewise {                              \
    struct name##_function {                                  \
        static constexpr int inlined_up_to = (inlined_bytes); \
        template <class V, class... Same>                     \
        static KILN_INLINE V of(V x, Same... others) {        \
            return name##_of(x, others...);                   \
        }                                                     \
    };                                                        \
    }

#define KILN_UNARY_FUNCTION(name, inlined_bytes)                                     \
    KILN_REGISTER_FUNCTION(name, inlined_bytes)                                      \
    namespace simd {                                                                 \
    template <float_vector V>                                                        \
    KILN_INLINE V name(V x) {                                                        \
        return detail::lanewise::on_registers<detail::lanewise::name##_function>(x); \
    }                                                                                \
    }

#define KILN_BINARY_FUNCTION(name)                                                      \
    KILN_REGISTER_FUNCTION(name, 0)                                                     \
    namespace simd {                                                                    \
    template <float_vector V>                                                           \
    KILN_INLINE V name(V a, V b) {                                                      \
        return detail::lanewise::on_registers<detail::lanewise::name##_function>(a, b); \
    }                                                                                   \
    }

namespace kiln {

KILN_UNARY_FUNCTION(rsqrt, 8)
KILN_UNARY_FUNCTION(exp, 8)
KILN_UNARY_FUNCTION(exp2, 4)
KILN_UNARY_FUNCTION(expm1, 4)
KILN_UNARY_FUNCTION(log, 4)
KILN_UNARY_FUNCTION(log2, 4)
KILN_UNARY_FUNCTION(log10, 4)
KILN_UNARY_FUNCTION(log1p, 4)
KILN_UNARY_FUNCTION(cbrt, 0)
KILN_UNARY_FUNCTION(erf, 4)
KILN_UNARY_FUNCTION(erfc, 4)
KILN_UNARY_FUNCTION(sin, 0)
KILN_UNARY_FUNCTION(cos, 0)
KILN_UNARY_FUNCTION(tan, 0)
KILN_UNARY_FUNCTION(asin, 0)
KILN_UNARY_FUNCTION(acos, 0)
KILN_UNARY_FUNCTION(atan, 0)
KILN_UNARY_FUNCTION(sinh, 0)
KILN_UNARY_FUNCTION(cosh, 0)
KILN_UNARY_FUNCTION(tanh, 4)
KILN_UNARY_FUNCTION(asinh, 0)
KILN_UNARY_FUNCTION(acosh, 0)
KILN_UNARY_FUNCTION(atanh, 0)
KILN_BINARY_FUNCTION(pow)
KILN_BINARY_FUNCTION(atan2)
KILN_BINARY_FUNCTION(hypot)

}  // namespace kiln

#undef KILN_BINARY_FUNCTION
#undef KILN_UNARY_FUNCTION
#undef KILN_REGISTER_FUNCTION

KILN_END_EXACT_MATH
