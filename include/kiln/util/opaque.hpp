#pragma once

#include "kiln/util/abi.hpp"

namespace kiln::KILN_DETAIL {

/// The same pointer or integer, from which the compiler can work out nothing ahead of this point.
template <class T>
[[gnu::always_inline]] inline T opaque(T value) {
    asm volatile("" : "+r"(value));
    return value;
}

/// For the source of a copy that may be made of constants. With AVX-512, g++ 12.1 and 12.2 store the words
/// `a a 0 0` as `a a a a` if they know them (GCC bug 108599).
template <class T>
[[gnu::always_inline]] inline const T* with_unknown_contents(const T* source) {
    return opaque(source);
}

}  // namespace kiln::KILN_DETAIL
