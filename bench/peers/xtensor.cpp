// xtensor + xsimd. The unnamed variant is whole-array NumPy style; "rows" loops over 1-D adaptors.
#define XTENSOR_USE_XSIMD
#if __has_include(<xtensor/containers/xtensor.hpp>)  // 0.26 moved the headers
#include <xtensor/containers/xadapt.hpp>
#include <xtensor/containers/xtensor.hpp>
#include <xtensor/core/xmath.hpp>
#include <xtensor/core/xnoalias.hpp>
#include <xtensor/views/xview.hpp>
#else
#include <xtensor/xadapt.hpp>
#include <xtensor/xmath.hpp>
#include <xtensor/xnoalias.hpp>
#include <xtensor/xtensor.hpp>
#include <xtensor/xview.hpp>
#endif

#include "../harness.hpp"
#include "../workloads.hpp"

namespace {

using namespace bench;
constexpr auto immediate = xt::evaluation_strategy::immediate;

template <class T, class... Extent>
auto wrap(T* data, Extent... extent) {
    return xt::adapt(std::move(data), (std::size_t(extent) * ...), xt::no_ownership(),
                     std::array<std::size_t, sizeof...(Extent)>{std::size_t(extent)...});
}

template <class W, int Block>
void adam(W& w) {
    for (int i = 0; i < W::n; i += Block) {
        auto g = wrap(w.g + i, Block), m = wrap(w.m + i, Block);
        auto v = wrap(w.v + i, Block), p = wrap(w.p + i, Block);
        xt::noalias(m) = W::b1 * m + (1 - W::b1) * g;
        xt::noalias(v) = W::b2 * v + (1 - W::b2) * g * g;
        xt::noalias(p) = p - W::lr * m / (xt::sqrt(v) + W::eps);
    }
}

template <class X, class B, class O>
void gelu_of(const X& x, const B& bias, O out) {
    using W = workload::gelu<>;
    const auto z = x + bias;
    xt::noalias(out) = 0.5F * z * (1.F + xt::tanh(W::k0 * (z + W::k1 * z * z * z)));
}

void gelu(workload::gelu<>& w) {
    gelu_of(wrap(w.x.data, w.rows, w.cols), wrap(w.bias.data, w.cols), wrap(w.out.data, w.rows, w.cols));
}

void gelu_rows(workload::gelu<>& w) {
    for (int i = 0; i < w.rows; ++i)
        gelu_of(wrap(w.x + i * w.cols, w.cols), wrap(w.bias.data, w.cols), wrap(w.out + i * w.cols, w.cols));
}

template <int Block>
auto black_scholes(workload::black_scholes<>& w) {
    return [&w, scratch = buffer<>(3 * Block)] {
        auto spread = wrap(scratch + 0, Block), d1 = wrap(scratch + Block, Block);
        auto discounted = wrap(scratch + 2 * Block, Block);
        for (int i = 0; i < w.n; i += Block) {
            auto spot = wrap(w.spot + i, Block), strike = wrap(w.strike + i, Block),
                 years = wrap(w.years + i, Block);
            auto call = wrap(w.call + i, Block), put = wrap(w.put + i, Block);
            xt::noalias(spread) = w.vol * xt::sqrt(years);
            xt::noalias(d1) = (xt::log(spot / strike) + w.drift * years) / spread;
            xt::noalias(discounted) = strike * xt::exp(-w.rate * years);
            xt::noalias(call) = spot * (0.5F + 0.5F * xt::erf(d1 * w.rsqrt2)) -
                                discounted * (0.5F + 0.5F * xt::erf((d1 - spread) * w.rsqrt2));
            xt::noalias(put) = call - spot + discounted;
        }
    };
}

void softmax(workload::softmax<>& w) {
    auto x = wrap(w.x.data, w.rows, w.cols), out = wrap(w.out.data, w.rows, w.cols);
    const xt::xtensor<float, 2> top = xt::amax(x, {1}, xt::keep_dims | immediate);
    xt::noalias(out) = xt::exp(x - top);
    const xt::xtensor<float, 2> inverse = 1.F / xt::sum(out, {1}, xt::keep_dims | immediate);
    xt::noalias(out) = out * inverse;
}

void softmax_rows(workload::softmax<>& w) {
    for (int i = 0; i < w.rows; ++i) {
        auto x = wrap(w.x + i * w.cols, w.cols), out = wrap(w.out + i * w.cols, w.cols);
        const float top = xt::amax(x, immediate)();
        xt::noalias(out) = xt::exp(x - top);
        const float inverse = 1 / xt::sum(out, immediate)();
        xt::noalias(out) = out * inverse;
    }
}

void layer_norm(workload::layer_norm<>& w) {
    auto x = wrap(w.x.data, w.rows, w.cols), out = wrap(w.out.data, w.rows, w.cols);
    const float n = w.cols;
    const xt::xtensor<float, 2> mean = xt::sum(x, {1}, xt::keep_dims | immediate) / n;
    xt::noalias(out) = xt::square(x - mean);
    const xt::xtensor<float, 2> inverse =
        1.F / xt::sqrt(xt::sum(out, {1}, xt::keep_dims | immediate) / n + w.eps);
    xt::noalias(out) = (x - mean) * inverse * wrap(w.scale.data, w.cols) + wrap(w.shift.data, w.cols);
}

void layer_norm_rows(workload::layer_norm<>& w) {
    for (int i = 0; i < w.rows; ++i) {
        auto x = wrap(w.x + i * w.cols, w.cols), out = wrap(w.out + i * w.cols, w.cols);
        const float mean = xt::sum(x, immediate)() / w.cols;
        xt::noalias(out) = xt::square(x - mean);
        const float inverse = 1 / std::sqrt(xt::sum(out, immediate)() / w.cols + w.eps);
        xt::noalias(out) = (x - mean) * inverse * wrap(w.scale.data, w.cols) + wrap(w.shift.data, w.cols);
    }
}

void preprocess(workload::preprocess<>& w) {
    auto x = wrap(w.x.data, w.h * w.w, 3);
    for (int c = 0; c < 3; ++c) {
        auto plane = wrap(w.out + c * w.h * w.w, w.h * w.w);
        xt::noalias(plane) = xt::cast<float>(xt::view(x, xt::all(), c)) * w.gain(c) + w.offset(c);
    }
}

template <int Axis>
void sum(workload::sum<Axis>& w) {
    auto x = wrap(w.x.data, w.n, w.n);
    auto out = wrap(w.out.data, w.n);
    xt::noalias(out) = xt::sum(x, {Axis}, immediate);
}

}  // namespace

int main() {
    note("version", dotted(XTENSOR_VERSION_MAJOR, XTENSOR_VERSION_MINOR, XTENSOR_VERSION_PATCH) +
                        " with xsimd " +
                        dotted(XSIMD_VERSION_MAJOR, XSIMD_VERSION_MINOR, XSIMD_VERSION_PATCH));
    run<workload::adam<14>>("", adam<workload::adam<14>, 1 << 14>);
    run<workload::adam<24>>("", adam<workload::adam<24>, 1 << 24>);
    run<workload::adam<24>>("rows", adam<workload::adam<24>, 1024>);
    run<workload::gelu<>>("", gelu);
    run<workload::gelu<>>("rows", gelu_rows);
    run_prepared<workload::black_scholes<>>("", black_scholes<workload::black_scholes<>::n>);
    run_prepared<workload::black_scholes<>>("rows", black_scholes<1024>);
    run<workload::softmax<>>("", softmax);
    run<workload::softmax<>>("rows", softmax_rows);
    run<workload::layer_norm<>>("", layer_norm);
    run<workload::layer_norm<>>("rows", layer_norm_rows);
    run<workload::preprocess<>>("", preprocess);
    run<workload::sum<0>>("", sum<0>);
    run<workload::sum<1>>("", sum<1>);
}
