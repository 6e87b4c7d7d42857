// expect: kernel: missing arg "gain"
#include <kiln/kiln.hpp>

constexpr kiln::kernel scale{[](kiln::value x, kiln::param<"gain"> g) { return x * g; }};
constexpr kiln::kernel twice{[](kiln::value x) { return scale(scale(x)); }};

auto run(kiln::view_of<float, 2> m) {
#ifdef KILN_BAD
    return twice(m);
#else
    return twice(m, kiln::arg<"gain">(3.0F));
#endif
}
