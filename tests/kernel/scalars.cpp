// Scalars that are converted inside a loop. It is built at -O2, where g++ 12 crashes on some ways of writing
// that.
#include <cstdint>
#include <kiln/kiln.hpp>

namespace {

template <class Scalar, class Through, class Element>
bool adds_converted() {
    constexpr kiln::kernel k{
        [](kiln::value x, kiln::value s) { return x + kiln::cast<Element>(kiln::cast<Through>(s)); }};
    auto x = kiln::full<Element>(kiln::shape(131), 2);
    k.into(x)(x, kiln::full<Scalar>(kiln::shape(), 5));
    return x(0) == 7 && x(130) == 7;
}

}  // namespace

int main() {
    const bool are_right = adds_converted<std::int16_t, std::int16_t, float>() &&
                           adds_converted<std::int32_t, std::int32_t, std::int64_t>() &&
                           adds_converted<float, float, double>() &&
                           adds_converted<std::uint32_t, std::int32_t, double>() &&
                           adds_converted<std::int16_t, std::uint16_t, std::uint64_t>();
    return are_right ? 0 : 1;
}
