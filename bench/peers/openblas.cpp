// OpenBLAS's gemm, then one pass for the bias and the ReLU.
#include <cblas.h>

#include "../harness.hpp"
#include "../workloads.hpp"

namespace {

using namespace bench;

template <class W>
void matmul(W& w) {
    using T = element_of<W>;
    constexpr int n = W::n;
    if constexpr (std::is_same_v<T, double>)
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, w.a, n, w.b, n, 0, w.out, n);
    else
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, w.a, n, w.b, n, 0, w.out, n);
    T* __restrict out = w.out;
    const T* __restrict bias = w.bias;
    for (int i = 0; i < n; ++i)
        for (int j = 0; j < n; ++j) out[i * n + j] = std::max<T>(out[i * n + j] + bias[j], 0);
}

template <class W>
void run_matmul() {
    run<W>("", matmul<W>);
}

template <class... S>
void run_all() {
    (run_matmul<workload::matmul<512, S>>(), ...);
    (run_matmul<workload::matmul<64, S>>(), ...);
}

}  // namespace

int main() {
    openblas_set_num_threads(1);
    note("version", openblas_get_config());
    run_all<standard, odd, cached, unaligned>();
    run_matmul<workload::matmul<512, of_double>>();
}
