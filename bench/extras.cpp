// kiln on other element types, on strided views, and in small calls.
#include <cstdint>

#include "calls.hpp"
#include "extra_workloads.hpp"

namespace {

using namespace bench;
using namespace kiln::literals;
using kiln::value;

constexpr kiln::kernel axpy{[](value x, value y) { return x * 1.5 + y; }};

constexpr kiln::kernel blur_bytes{[](value x) { return kiln::saturate<std::uint8_t>(kernels::blur(x)); }};

void run_element_types() {
    run_matrix<workload::softmax<of_double>>(kernels::row_softmax);
    run_matrix<workload::blur<of_double>>(kernels::blur);
    run_sum<workload::sum<0, of_double>>();
    run_matmul<workload::matmul<512, of_double>>();

    run_gelu<of_f16>();
    run_layer_norm<of_f16>();
    run_matrix<workload::blur<of_f16>>(kernels::blur);

    run_matrix<workload::blur<of_u8>>(blur_bytes);
    run_transpose<workload::transpose<of_u8>>();
    run_sum<workload::sum<1, of_u8>>();
}

template <const workload::layout& Layout>
void run_strided() {
    const auto x_of = [](auto& w) {
        return kiln::view(w.x + Layout.start, kiln::shape(w.rows, w.cols),
                          kiln::strides(Layout.row_step, Layout.column_step));
    };
    run_prepared<workload::strided_axpy<Layout>>("", [&](auto& w) {
        return call_of(axpy.into(view_of(w.out, w.rows, w.cols)), x_of(w), view_of(w.y, w.rows, w.cols));
    });
    run_prepared<workload::strided_sum<Layout>>(
        "", [&](auto& w) { return call_of(kernels::sum_along<1>.into(view_of(w.out, w.rows)), x_of(w)); });
}

/// The views are made, and checked, inside the time.
template <class W, class Shape>
void axpy_of(W& w, Shape shape) {
    axpy.into(kiln::view(opaque(w.out.data), shape))(kiln::view(opaque(w.x.data), shape),
                                                     kiln::view(opaque(w.y.data), shape));
}

}  // namespace

int main() {
    run_element_types();
    run_strided<workload::cropped>();
    run_strided<workload::every_other>();
    run_strided<workload::mirrored>();
    run_strided<workload::transposed>();
    run<workload::small_axpy<1024>>("", [](auto& w) { axpy_of(w, kiln::shape(opaque(w.n))); });
    run<workload::small_axpy<4, 4>>("", [](auto& w) { axpy_of(w, kiln::shape(4_c, 4_c)); });
}
