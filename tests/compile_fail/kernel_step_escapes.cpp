#include <kiln/kiln.hpp>

constexpr kiln::kernel powers{[](kiln::value x) {
    kiln::value total = 0;
    const auto step = [&](kiln::value, kiln::value power) {
#if KILN_BAD == 1  // expect: loop: a value of the step is used after the loop; return it in the state
        total += power;
#endif
        return power * x;
    };
    const kiln::value last = kiln::fori_loop(0, 9, step, x);
    return total + last;
}};

auto sweeps() { return powers.plan(kiln::spec<float>(kiln::shape(4))).sweeps(); }
