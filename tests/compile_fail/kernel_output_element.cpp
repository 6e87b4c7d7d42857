// expect: the output's element type is not the result's
#include <kiln/kiln.hpp>

constexpr kiln::kernel twice{[](kiln::value x) { return x * 2; }};

void run([[maybe_unused]] kiln::view_of<float, 2> floats, kiln::view_of<double, 2> doubles) {
#ifdef KILN_BAD
    twice.into(doubles)(floats);
#else
    twice.into(doubles)(doubles);
#endif
}
