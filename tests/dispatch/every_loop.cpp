// Kernels that reach each kind of loop. They are compiled with no -m flag, to see what those loops call.
#include <cstdint>
#include <kiln/kiln.hpp>

using namespace kiln::literals;
using kiln::shape;
using kiln::value;
using kiln::view;

void mask_pixels(std::uint8_t* rgb, const std::uint8_t* mask, kiln::index n) {
    static constexpr kiln::kernel k{[](value p, value m) { return where(expand_dims(m > 128, 1), p, 0); }};
    k.into(view(rgb, shape(n, 3_c)))(view(rgb, shape(n, 3_c)), view(mask, shape(n)));
}

void look_up_planes(float* to, const float* table, const int* at, kiln::index n) {
    static constexpr kiln::kernel k{[](value t, value i) { return take(t, i, 0, kiln::border::edge); }};
    k.into(view(to, shape(n, n, n, n)))(view(table, shape(n)), view(at, shape(n, n, n, n)));
}

void find_best(std::int64_t* to, const float* x, kiln::index rows, kiln::index columns) {
    static constexpr kiln::kernel k{[](value v) { return argmax(v, 1); }};
    k.into(view(to, shape(rows)))(view(x, shape(rows, columns)));
}

void enlarge_features(float* to, const float* x, kiln::index n, kiln::index channels) {
    static constexpr kiln::kernel k{[](value v) { return resize(v, {v.extent(0) * 3}, {0}); }};
    k.into(view(to, shape(3 * n, channels)))(view(x, shape(n, channels)));
}
