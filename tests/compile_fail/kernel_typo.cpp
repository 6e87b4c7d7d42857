// expect, in the compiler's words: lgo
#include <kiln/kiln.hpp>

#if KILN_BAD == 1
constexpr kiln::kernel scaled{[](kiln::value x, kiln::size, kiln::param<"gain"> g) { return lgo(x) * g; }};
#elif KILN_BAD == 2
constexpr kiln::kernel scaled{[](const kiln::value& x, kiln::size n, kiln::param<"gain"> g) {
    const auto y = kiln::lgo(x);
    return y * g + n;
}};
#else
constexpr kiln::kernel scaled{[](kiln::value x, kiln::size, kiln::param<"gain"> g) { return log(x) * g; }};
#endif

float run(kiln::view_of<float, 2> m) {
    scaled.into(m)(m, 1, kiln::arg<"gain">(2));
    return scaled(m, 1, kiln::arg<"gain">(2))(0, 0);
}
