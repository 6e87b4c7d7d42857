// The plain loops on every workload. Their checksums under g++ are the reference.
#include "loops.hpp"

#include "../extra_workloads.hpp"
#include "../harness.hpp"

namespace {

using namespace bench;

template <class W>
void run_adam() {
    run<W>("", [](W& w) { loops::adam<W>(w.g, w.m, w.v, w.p); });
}

template <class W>
void run_transpose() {
    if (!std::is_same_v<typename W::setting, tenfold>)  // where one call would take seconds
        run<W>("naive", [](W& w) { loops::transpose<W, 1>(w.x, w.out); });
    run<W>("tile16", [](W& w) { loops::transpose<W, 16>(w.x, w.out); });
}

constexpr auto gelu = []<class W>(W& w) { loops::gelu<W>(w.x, w.bias, w.out); };
constexpr auto softmax = []<class W>(W& w) { loops::softmax<W>(w.x, w.out); };
constexpr auto layer_norm = []<class W>(W& w) { loops::layer_norm<W>(w.x, w.scale, w.shift, w.out); };
constexpr auto separable = []<class W>(W& w) { loops::separable<W>(w.x, w.out); };
constexpr auto sum = []<class W>(W& w) { loops::sum<W>(w.x, w.out); };
constexpr auto matmul = []<class W>(W& w) { loops::matmul<W>(w.a, w.b, w.bias, w.out); };

template <class S>
void run_all() {
    run_adam<workload::adam<14, S>>();
    run_adam<workload::adam<24, S>>();
    run<workload::gelu<S>>("", gelu);
    run<workload::black_scholes<S>>(
        "", []<class W>(W& w) { loops::black_scholes<W>(w.spot, w.strike, w.years, w.call, w.put); });
    run<workload::softmax<S>>("", softmax);
    run<workload::layer_norm<S>>("", layer_norm);
    run<workload::preprocess<S>>("", []<class W>(W& w) { loops::preprocess<W>(w.x, w.out); });
    run<workload::blur<S>>("", separable);
    run_prepared<workload::harris<S>>("", []<class W>(W& w) {
        return
            [&w, gx = buffer<>(w.x.size), gy = buffer<>(w.x.size)] { loops::harris<W>(w.x, gx, gy, w.out); };
    });
    run<workload::unsharp<S>>("", separable);
    run<workload::heat<S>>("", []<class W>(W& w) { loops::heat<W>(w.x, w.out); });
    run_transpose<workload::transpose<S>>();
    run_transpose<workload::to_nhwc<S>>();
    run<workload::sum<0, S>>("", sum);
    run<workload::sum<1, S>>("", sum);
    run<workload::matmul<512, S>>("", matmul);
    run<workload::matmul<64, S>>("", matmul);
    run<workload::conv<S>>("", []<class W>(W& w) { loops::conv<W>(w.x, w.weights, w.bias, w.out); });
}

void run_element_types() {
    run<workload::softmax<of_double>>("", softmax);
    run<workload::blur<of_double>>("", separable);
    run<workload::sum<0, of_double>>("", sum);
    run<workload::matmul<512, of_double>>("", matmul);

    run<workload::gelu<of_f16>>("", gelu);
    run<workload::layer_norm<of_f16>>("", layer_norm);
    run<workload::blur<of_f16>>("", separable);

    run<workload::blur<of_u8>>("", []<class W>(W& w) { loops::blur_bytes<W>(w.x, w.out); });
    run_transpose<workload::transpose<of_u8>>();
    run<workload::sum<1, of_u8>>("", sum);
}

using workload::layout;
using in = const float* __restrict;
using out = float* __restrict;

template <const layout& Layout>
void strided_axpy(in x, in y, out result) {
    for (int i = 0; i < layout::rows; ++i)
        for (int j = 0; j < layout::cols; ++j)
            result[i * layout::cols + j] = x[Layout.at(i, j)] * 1.5F + y[i * layout::cols + j];
}

template <const layout& Layout>
void strided_sum(in x, out result) {
    std::fill_n(result, layout::rows, 0.F);
    if constexpr (Layout.row_step == 1) {  // in the order of memory
        for (int j = 0; j < layout::cols; ++j)
            for (int i = 0; i < layout::rows; ++i) result[i] += x[Layout.at(i, j)];
    } else {
        for (int i = 0; i < layout::rows; ++i)
            for (int j = 0; j < layout::cols; ++j) result[i] += x[Layout.at(i, j)];
    }
}

template <const layout& Layout>
void run_strided() {
    run<workload::strided_axpy<Layout>>("", [](auto& w) { strided_axpy<Layout>(w.x, w.y, w.out); });
    run<workload::strided_sum<Layout>>("", [](auto& w) { strided_sum<Layout>(w.x, w.out); });
}

void axpy(in x, in y, out result, int n) {
    for (int i = 0; i < n; ++i) result[i] = x[i] * 1.5F + y[i];
}

template <class W>
void axpy_of(W& w, int n) {
    axpy(opaque(w.x.data), opaque(w.y.data), opaque(w.out.data), n);
}

}  // namespace

int main() {
    run_all<standard>();
    run_all<odd>();
    run_all<cached>();
    run_all<unaligned>();
    run_all<tenfold>();
    run_element_types();
    run_strided<workload::cropped>();
    run_strided<workload::every_other>();
    run_strided<workload::mirrored>();
    run_strided<workload::transposed>();
    run<workload::small_axpy<1024>>("", [](auto& w) { axpy_of(w, opaque(w.n)); });
    run<workload::small_axpy<4, 4>>("", [](auto& w) { axpy_of(w, w.n); });
}
