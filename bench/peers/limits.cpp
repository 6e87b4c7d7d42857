// The machine's limits. "memcpy" copies half of the bytes that a workload must move, so that its reads and
// writes add up to them, and "stream" does so with non-temporal stores. "read" only loads. "in_place" has
// Adam's traffic without its arithmetic. "fma" is the flops at the measured peak.
#include <immintrin.h>

#include "../harness.hpp"
#include "../workloads.hpp"

namespace {

using namespace bench;

#ifdef __AVX512F__
#define WIDEST(name) _mm512_##name
using vec = __m512;
#else
#define WIDEST(name) _mm256_##name
using vec = __m256;
#endif
constexpr int lanes = sizeof(vec) / sizeof(float);

template <class W, class Call>
void time_limit(const char* variant, Call call) {
    report(name_of<W>(), label_of(variant), min_microseconds(call), 0);
}

template <class W>
void copy_limit() {
    const bool by_memcpy = is_wanted<W>("memcpy"), by_stream = is_wanted<W>("stream");
    if (!by_memcpy && !by_stream) return;
    const auto n = std::size_t(W::work / 8);
    const buffer<> source(n, 1, 0, 1), target(n);
    if (by_memcpy) time_limit<W>("memcpy", [&] { std::memcpy(target, source, n * sizeof(float)); });
    if (by_stream)
        time_limit<W>("stream", [from = source.data, to = target.data] {
            for (std::size_t i = 0; i + lanes <= n; i += lanes)
                WIDEST(stream_ps)(to + i, WIDEST(load_ps)(from + i));
            _mm_sfence();
        });
}

template <class W>
void in_place_limit() {
    if (!is_wanted<W>("in_place")) return;
    const W w;
    time_limit<W>("in_place", [g = w.g.data, m = w.m.data, v = w.v.data, p = w.p.data] {
        for (int i = 0; i < W::n; i += lanes) {
            const vec step = WIDEST(load_ps)(g + i);
            for (float* each : {m, v, p}) WIDEST(store_ps)(each + i, WIDEST(load_ps)(each + i) + step);
        }
    });
}

template <class W>
void read_limit() {
    if (!is_wanted<W>("read")) return;
    const W w;
    const std::size_t quarter = w.x.size / 4;
    time_limit<W>("read", [&] {
        vec sums[4] = {};
        for (std::size_t i = 0; i < quarter; i += lanes)
            for (int j = 0; j < 4; ++j) sums[j] += WIDEST(load_ps)(w.x.data + j * quarter + i);
        WIDEST(store_ps)(w.out, sums[0] + sums[1] + sums[2] + sums[3]);
    });
}

double peak_flops_per_microsecond() {
    constexpr int chains = 12, steps = 100000;
    const double microseconds = min_microseconds([] {
        const vec factor = WIDEST(set1_ps)(0.999F), addend = WIDEST(set1_ps)(0.37F);
        vec sums[chains];
        for (int j = 0; j < chains; ++j) sums[j] = WIDEST(set1_ps)(float(j));
        for (int i = 0; i < steps; ++i)
#pragma GCC unroll 16
            for (int j = 0; j < chains; ++j) sums[j] = WIDEST(fmadd_ps)(sums[j], factor, addend);
#pragma GCC unroll 16
        for (int j = 0; j < chains; ++j) asm volatile("" : : "v"(sums[j]));
    });
    return 2.0 * lanes * chains * steps / microseconds;
}

template <class W>
void fma_limit() {
    if (is_wanted<W>("fma")) report(name_of<W>(), label_of("fma"), W::work / peak_flops_per_microsecond(), 0);
}

template <class... W>
void copy_limits() {
    (copy_limit<W>(), ...);
}

template <class S>
void run_all() {
    using namespace workload;
    copy_limits<adam<14, S>, adam<24, S>, gelu<S>, black_scholes<S>, softmax<S>, layer_norm<S>, preprocess<S>,
                blur<S>, harris<S>, unsharp<S>, heat<S>, transpose<S>, to_nhwc<S>, sum<0, S>, sum<1, S>>();
    in_place_limit<adam<14, S>>();
    in_place_limit<adam<24, S>>();
    read_limit<sum<0, S>>();
    read_limit<sum<1, S>>();
    fma_limit<matmul<512, S>>();
    fma_limit<matmul<64, S>>();
    fma_limit<conv<S>>();
}

}  // namespace

int main() {
    run_all<standard>();
    run_all<tenfold>();
}
