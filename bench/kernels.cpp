// kiln on the 18 workloads, at every size. The sizes share one compiled kernel.
#include "calls.hpp"

namespace {

using namespace bench;

template <class S>
void run_all() {
    run_adam<workload::adam<14, S>>();
    run_adam<workload::adam<24, S>>();
    run_gelu<S>();
    run_black_scholes<S>();
    run_matrix<workload::softmax<S>>(kernels::row_softmax);
    run_layer_norm<S>();
    run_preprocess<S>();
    run_matrix<workload::blur<S>>(kernels::blur);
    run_matrix<workload::harris<S>>(kernels::harris);
    run_matrix<workload::unsharp<S>>(kernels::unsharp);
    run_heat<S>();
    run_transpose<workload::transpose<S>>();
    run_transpose<workload::to_nhwc<S>>();
    run_sum<workload::sum<0, S>>();
    run_sum<workload::sum<1, S>>();
    run_matmul<workload::matmul<512, S>>();
    run_matmul<workload::matmul<64, S>>();
    run_conv<S>();
}

}  // namespace

int main() {
    note("version", dotted(KILN_VERSION_MAJOR, KILN_VERSION_MINOR, KILN_VERSION_PATCH));
    run_all<standard>();
    run_all<odd>();
    run_all<cached>();
    run_all<unaligned>();
    run_all<tenfold>();
}
