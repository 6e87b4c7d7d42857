// expect: the output is const
#include <kiln/kiln.hpp>

constexpr kiln::kernel twice{[](kiln::value x) { return x * 2; }};

void run(kiln::view_of<const float, 2> in, kiln::view_of<float, 2> out) {
#ifdef KILN_BAD
    twice.into(in)(out);
#else
    twice.into(out)(in);
#endif
}
