// Calls each kernel on its workload's data, with run-time extents. THREADS=2 shares each call with a pool.
#pragma once

#include <cstdlib>
#include <kiln/kiln.hpp>
#include <string>
#include <type_traits>

#include "harness.hpp"
#include "kernels.hpp"

namespace bench {

template <class T, int Offset, class... Extents>
auto view_of(const buffer<T, Offset>& values, Extents... extents) {
    using element = std::conditional_t<std::is_same_v<T, _Float16>, kiln::f16, T>;
    return kiln::view(reinterpret_cast<element*>(values.data), kiln::shape(extents...));
}

inline kiln::thread_pool* shared_pool() {
    const char* const threads = std::getenv("THREADS");
    if (threads == nullptr) return nullptr;
    static kiln::thread_pool pool(std::atoi(threads));
    return &pool;
}

/// The call to time. It is given no workspace, so it allocates what it needs, and that size is noted.
template <class Kernel, class... Args>
auto call_of(const Kernel& alone, const Args&... arguments) {
    const Kernel kernel = shared_pool() != nullptr ? alone.on(*shared_pool()) : alone;
    note("workspace", std::to_string(kernel.plan(arguments...).workspace_bytes()));
    return [=] { kernel(arguments...); };
}

template <class W>
void run_adam() {
    run_prepared<W>("", [](W& w) {
        const auto m = view_of(w.m, w.n), v = view_of(w.v, w.n), p = view_of(w.p, w.n);
        return call_of(kernels::adam.into(m, v, p), view_of(w.g, w.n), m, v, p, w.b1, w.b2, w.lr, w.eps);
    });
}

template <class S>
void run_gelu() {
    run_prepared<workload::gelu<S>>("", [](auto& w) {
        return call_of(kernels::bias_gelu.into(view_of(w.out, w.rows, w.cols)), view_of(w.x, w.rows, w.cols),
                       view_of(w.bias, w.cols));
    });
}

template <class S>
void run_black_scholes() {
    run_prepared<workload::black_scholes<S>>("", [](auto& w) {
        return call_of(kernels::black_scholes.into(view_of(w.call, w.n), view_of(w.put, w.n)),
                       view_of(w.spot, w.n), view_of(w.strike, w.n), view_of(w.years, w.n));
    });
}

template <class S>
void run_layer_norm() {
    run_prepared<workload::layer_norm<S>>("", [](auto& w) {
        return call_of(kernels::normalise_rows.into(view_of(w.out, w.rows, w.cols)),
                       view_of(w.x, w.rows, w.cols), view_of(w.scale, w.cols), view_of(w.shift, w.cols));
    });
}

template <class S>
void run_preprocess() {
    using namespace kiln::literals;
    run_prepared<workload::preprocess<S>>("", [](auto& w) {
        return call_of(kernels::preprocess.into(view_of(w.out, 3_c, w.h, w.w)), view_of(w.x, w.h, w.w, 3_c));
    });
}

/// For a kernel from one matrix to another of its shape.
template <class W, class Kernel>
void run_matrix(const Kernel& kernel) {
    run_prepared<W>("", [&](W& w) {
        const auto [rows, cols] = W::shape;
        return call_of(kernel.into(view_of(w.out, rows, cols)), view_of(w.x, rows, cols));
    });
}

template <class S>
void run_heat() {
    run_prepared<workload::heat<S>>("", [](auto& w) {
        const auto out = view_of(w.out, w.n, w.n, w.n);
        const auto inner = kiln::slice(kiln::slice(kiln::slice(out, 0, 1, -1), 1, 1, -1), 2, 1, -1);
        return call_of(kernels::heat.into(inner), view_of(w.x, w.n, w.n, w.n));
    });
}

template <class W>
void run_transpose() {
    run_prepared<W>("", [](W& w) {
        return call_of(kernels::swap_last_axes.into(view_of(w.out, w.batch, w.cols, w.rows)),
                       view_of(w.x, w.batch, w.rows, w.cols));
    });
}

template <class W>
void run_sum() {
    run_prepared<W>("", [](W& w) {
        return call_of(kernels::sum_along<W::axis>.into(view_of(w.out, w.n)), view_of(w.x, w.n, w.n));
    });
}

template <class W>
void run_matmul() {
    run_prepared<W>("", [](W& w) {
        return call_of(kernels::dense_layer.into(view_of(w.out, w.n, w.n)), view_of(w.a, w.n, w.n),
                       view_of(w.b, w.n, w.n), view_of(w.bias, w.n));
    });
}

template <class S>
void run_conv() {
    run_prepared<workload::conv<S>>("", [](auto& w) {
        return call_of(kernels::conv_layer.into(view_of(w.out, 1, w.side, w.side, w.c)),
                       view_of(w.x, 1, w.side, w.side, w.c), view_of(w.weights, 3, 3, w.c, w.c),
                       view_of(w.bias, w.c));
    });
}

}  // namespace bench
