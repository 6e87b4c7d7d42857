// A stage of doubles holds its floats in half a register, for which AVX-512 code borrows AVX2's functions.
// It is built at -O2 with no -m flag.
#include <kiln/kiln.hpp>

int main() {
    constexpr kiln::kernel k{[](kiln::value x) { return kiln::cast<double>(x * 3 + 1); }};
    auto x = kiln::empty<float>(kiln::shape(7));
    for (int i = 0; i < 7; ++i) x(i) = static_cast<float>(i);
    const auto y = k(x);
    for (int i = 0; i < 7; ++i)
        if (y(i) != 3 * i + 1) return 1;
    return 0;
}
