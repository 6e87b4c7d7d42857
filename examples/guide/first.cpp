// The README's program.
// [first]
#include <iostream>
#include <kiln/kiln.hpp>

constexpr kiln::kernel row_softmax{[](kiln::value x) {
    auto e = exp(x - amax(x, -1, kiln::keepdims));
    return e / sum(e, -1, kiln::keepdims);
}};

// One trip over memory, and the compiler can tell you so.
static_assert(row_softmax.plan(kiln::spec<float>(kiln::shape(4096, 1024))).sweeps() == 1);

int main() {
    kiln::tensor_of<float, 2> scores{{1, 2, 3}, {0, 0, 0}};
    std::cout << row_softmax(scores) << '\n';
}
// [/first]
