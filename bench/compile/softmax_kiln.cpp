#include <kiln/kiln.hpp>

inline constexpr kiln::kernel row_softmax{[](kiln::value x) {
    const auto e = exp(x - amax(x, -1, kiln::keepdims));
    return e / sum(e, -1, kiln::keepdims);
}};

void softmax(const float* in, float* out, long rows, long columns) {
    const kiln::shape shape(rows, columns);
    row_softmax.into(kiln::view(out, shape))(kiln::view(in, shape));
}
