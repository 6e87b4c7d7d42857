#pragma once

#include <limits>
#include <type_traits>

#include "kiln/util/error.hpp"
#include "kiln/util/fmap.hpp"

namespace kiln {
namespace KILN_DETAIL {

/// Whether `To` holds exactly this value. No conversion is made before it is known to be defined.
template <class To, class From>
constexpr bool fits_exactly(From x) {
    using to = std::numeric_limits<To>;
    using from = std::numeric_limits<From>;
    if constexpr (to::is_integer && from::is_integer) {
        if constexpr (from::is_signed)
            if (x < 0) return static_cast<long long>(x) >= static_cast<long long>(to::lowest());
        return static_cast<unsigned long long>(x) <= static_cast<unsigned long long>((to::max)());
    } else if constexpr (to::is_integer) {
        // Both bounds are zero or a power of two, so they are exact. The integer's maximum need not be.
        const From past_highest = 2 * static_cast<From>(1ULL << (to::digits - 1));
        return x >= static_cast<From>(to::lowest()) && x < past_highest &&
               static_cast<From>(static_cast<To>(x)) == x;
    } else if constexpr (from::is_integer) {
        const auto rounded = static_cast<To>(x);
        return fits_exactly<From>(rounded) && static_cast<From>(rounded) == x;
    } else if constexpr (to::digits >= from::digits) {
        return true;
    } else {
        if (x >= to::lowest() && x <= (to::max)()) return static_cast<From>(static_cast<To>(x)) == x;
        return !(x >= from::lowest() && x <= (from::max)());  // NaN and the infinities exist in every format
    }
}

template <class To, class From>
void fail_to_narrow(From x) {
    constexpr int bits = 8 * sizeof(To);
    const char* const kind = std::is_same_v<To, bool>       ? "-bit bool"
                             : std::is_floating_point_v<To> ? "-bit float"
                             : std::is_signed_v<To>         ? "-bit signed integer"
                                                            : "-bit unsigned integer";
    const char* const verdict = bits == 8 ? " does not fit an " : " does not fit a ";
    if constexpr (std::is_integral_v<From>)
        fail("narrow: ", +x, verdict, bits, kind);
    else
        fail("narrow: a floating-point value", verdict, bits, kind, " exactly");
}

}  // namespace KILN_DETAIL

/// Converts a number, or each number in whatever `fmap` takes, to `To`. A value that would change is an
/// error.
template <class To, class From>
KILN_ABI constexpr auto narrow(const From& x) {
    static_assert(std::is_arithmetic_v<To>, "narrow: the target must be a number type, also for a container");
    if constexpr (std::is_arithmetic_v<From>) {
        if (!detail::fits_exactly<To>(x)) detail::fail_to_narrow<To>(x);
        return static_cast<To>(x);
    } else if constexpr (requires { From::value; }) {
        return kiln::narrow<To>(From::value);
    } else if constexpr (std::is_convertible_v<From, float>) {
        return kiln::narrow<To>(static_cast<float>(x));
    } else {
        return kiln::fmap(x, [](const auto& element) { return kiln::narrow<To>(element); });
    }
}

}  // namespace kiln
