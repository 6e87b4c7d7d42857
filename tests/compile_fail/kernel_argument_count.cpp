#include <kiln/kiln.hpp>

constexpr kiln::kernel add{[](kiln::value a, kiln::value b) { return a + b; }};

void run(kiln::view_of<float, 2> m) {
#if KILN_BAD == 1  // expect: kernel: too many arguments: the kernel takes 2, not 3
    add.into(m)(m, m, m);
#elif KILN_BAD == 2  // expect: kernel: an argument is missing: the kernel takes 2, not 1
    kiln::kernel([](kiln::value x) { return add(x); })(m);
#elif KILN_BAD == 3  // expect: kiln: into: give one output for each result
    add.into(m, m)(m, m);
#else
    add.into(m)(m, m);
#endif
}
