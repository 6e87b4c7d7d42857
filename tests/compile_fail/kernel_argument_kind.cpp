#include <kiln/kiln.hpp>

constexpr kiln::kernel twice{[](kiln::value x) { return x * 2; }};

void run(kiln::view_of<float, 2> m) {
    // expect: kiln: an argument is a view, a tensor, a number, a contiguous range or a kiln::arg of a number
#if KILN_BAD == 1
    twice(m.data());
#elif KILN_BAD == \
    2  // expect: kiln: into: an output is a view or a span, or a tensor, range or number that has a name
    twice.into(kiln::zeros<float>(m.shape()))(m);
#elif KILN_BAD == 3  // expect: kiln: a spec has no data; pass it to plan
    twice(kiln::spec<float>(m.shape()));
#else
    twice.into(m)(m);
#endif
}
