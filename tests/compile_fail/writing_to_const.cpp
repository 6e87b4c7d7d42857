// expect: kiln: into: the output is const
#include <kiln/kiln.hpp>

constexpr kiln::kernel twice{[](kiln::value x) { return x * 2; }};

void run(kiln::view_of<const float, 2> in, kiln::tensor_of<float, 2>& out) {
#if KILN_BAD == 1
    twice.into(in)(out);
#elif KILN_BAD == 2
    kiln::copy(in, std::as_const(out));
#elif KILN_BAD == 3  // expect, in the compiler's words: read-only location|returns a const value
    in(0, 0) = out(0, 0);
#else
    twice.into(out)(in);
    out(0, 0) = in(0, 0);
#endif
}
