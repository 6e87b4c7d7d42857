// Eigen. The unnamed variant is the expert's form: Array maps, one row or cache block at a time.
// "whole" is whole-array statements, and "tensor" is the unsupported Tensor module.
#include <Eigen/Core>
#include <unsupported/Eigen/CXX11/Tensor>
#include <unsupported/Eigen/SpecialFunctions>

#include "../harness.hpp"
#include "../workloads.hpp"

namespace {

using namespace bench;
using image = workload::image<>;
using Eigen::Dynamic, Eigen::Map, Eigen::RowMajor;
using array_map = Map<Eigen::ArrayXf, Eigen::Aligned64>;
using unaligned_map = Map<Eigen::ArrayXf>;
using row_major_matrix = Eigen::Matrix<float, Dynamic, Dynamic, RowMajor>;
using matrix_map = Map<row_major_matrix, Eigen::Aligned64>;
using row_map = Map<Eigen::RowVectorXf, Eigen::Aligned64>;
template <int Rank>
using tensor_map = Eigen::TensorMap<Eigen::Tensor<float, Rank, RowMajor>, Eigen::Aligned>;
template <int I>
using constant = Eigen::type2index<I>;

template <class W, int Block>
void adam(W& w) {
    for (int i = 0; i < W::n; i += Block) {
        array_map g(w.g + i, Block), m(w.m + i, Block), v(w.v + i, Block), p(w.p + i, Block);
        m = W::b1 * m + (1 - W::b1) * g;
        v = W::b2 * v + (1 - W::b2) * g.square();
        p -= W::lr * m / (v.sqrt() + W::eps);
    }
}

void gelu(workload::gelu<>& w) {
    for (int i = 0; i < w.rows; ++i) {
        const auto z = array_map(w.x + i * w.cols, w.cols) + array_map(w.bias, w.cols);
        array_map(w.out + i * w.cols, w.cols) = 0.5F * z * (1.F + (w.k0 * (z + w.k1 * z.cube())).tanh());
    }
}

void black_scholes(workload::black_scholes<>& w) {
    constexpr int block = 256;
    using block_array = Eigen::Array<float, block, 1>;
    for (int i = 0; i < w.n; i += block) {
        array_map spot(w.spot + i, block), strike(w.strike + i, block), years(w.years + i, block),
            call(w.call + i, block);
        const block_array spread = w.vol * years.sqrt();
        const block_array d1 = ((spot / strike).log() + w.drift * years) / spread;
        const block_array discounted = strike * (-w.rate * years).exp();
        call = spot * (0.5F + 0.5F * (d1 * w.rsqrt2).erf()) -
               discounted * (0.5F + 0.5F * ((d1 - spread) * w.rsqrt2).erf());
        array_map(w.put + i, block) = call - spot + discounted;
    }
}

void softmax(workload::softmax<>& w) {
    for (int i = 0; i < w.rows; ++i) {
        array_map x(w.x + i * w.cols, w.cols), out(w.out + i * w.cols, w.cols);
        out = (x - x.maxCoeff()).exp();
        out *= 1 / out.sum();
    }
}

void softmax_tensor(workload::softmax<>& w) {
    tensor_map<2> x(w.x.data, w.rows, w.cols), out(w.out.data, w.rows, w.cols);
    const Eigen::IndexList<constant<1>> last;
    const Eigen::IndexList<constant<workload::softmax<>::rows>, constant<1>> column;
    const Eigen::IndexList<constant<1>, constant<workload::softmax<>::cols>> across;
    out = (x - x.maximum(last).eval().reshape(column).broadcast(across)).exp();
    out = out * out.sum(last).inverse().eval().reshape(column).broadcast(across);
}

void layer_norm(workload::layer_norm<>& w) {
    for (int i = 0; i < w.rows; ++i) {
        array_map x(w.x + i * w.cols, w.cols);
        const auto centred = x - x.mean();
        const float inverse = 1 / std::sqrt(centred.square().mean() + w.eps);
        array_map(w.out + i * w.cols, w.cols) =
            centred * inverse * array_map(w.scale, w.cols) + array_map(w.shift, w.cols);
    }
}

void preprocess(workload::preprocess<>& w) {
    using channel_map = Map<Eigen::Array<std::uint8_t, Dynamic, 1>, 0, Eigen::InnerStride<3>>;
    for (int y = 0; y < w.h; ++y)
        for (int c = 0; c < 3; ++c)
            array_map(w.out + (c * w.h + y) * w.w, w.w) =
                channel_map(w.x + y * w.w * 3 + c, w.w).cast<float>() * w.gain(c) + w.offset(c);
}

array_map clamped_row(float* pixels, int y) {
    return array_map(pixels + std::clamp(y, 0, image::h - 1) * image::w, image::w);
}

/// One image row with R replicated pixels at each end.
template <int R>
struct padded_line {
    alignas(64) float data[16 + image::w + 16];
    template <class E>
    void operator=(const E& row) {
        array_map(data + 16, image::w) = row;
        std::fill_n(data + 16 - R, R, data[16]);
        std::fill_n(data + 16 + image::w, R, data[15 + image::w]);
    }
    unaligned_map operator()(int shift) { return unaligned_map(data + 16 + shift, image::w); }
};

template <class W, int T = W::radius, class At>
auto filter(At at) {
    if constexpr (T == 0)
        return W::taps[W::radius] * at(0);
    else
        return filter<W, T - 1>(at) + W::taps[W::radius + T] * (at(-T) + at(T));
}

template <class W>
void separable(W& w) {
    padded_line<W::radius> line;
    for (int y = 0; y < w.h; ++y) {
        line = filter<W>([&](int t) { return clamped_row(w.x, y + t); });
        const auto blurred = filter<W>([&](int t) { return line(t); });
        if constexpr (W::sharpens)
            clamped_row(w.out, y) = 2.F * clamped_row(w.x, y) - blurred;
        else
            clamped_row(w.out, y) = blurred;
    }
}

/// Fused by hand: a ring of three gradient rows.
void harris(workload::harris<>& w) {
    padded_line<1> smooth, diff, gx[3], gy[3], xx, xy, yy;
    const auto gradients = [&](int y) {
        const array_map above = clamped_row(w.x, y - 1), below = clamped_row(w.x, y + 1);
        smooth = above + 2.F * clamped_row(w.x, y) + below;
        diff = below - above;
        gx[y % 3] = w.scale * (smooth(1) - smooth(-1));
        gy[y % 3] = w.scale * (diff(-1) + 2.F * diff(0) + diff(1));
    };
    const auto across = [](padded_line<1>& l) { return l(-1) + l(0) + l(1); };
    gradients(0);
    for (int y = 0; y < w.h; ++y) {
        if (y + 1 < w.h) gradients(y + 1);
        const int a = std::max(y - 1, 0) % 3, b = y % 3, c = std::min(y + 1, w.h - 1) % 3;
        const auto down = [&](padded_line<1>* p, padded_line<1>* q) {
            return p[a](0) * q[a](0) + p[b](0) * q[b](0) + p[c](0) * q[c](0);
        };
        xx = down(gx, gx);
        xy = down(gx, gy);
        yy = down(gy, gy);
        clamped_row(w.out, y) =
            across(xx) * across(yy) - across(xy).square() - w.k * (across(xx) + across(yy)).square();
    }
}

void heat(workload::heat<>& w) {
    constexpr int n = workload::heat<>::n;
    using inner_row = Map<Eigen::Array<float, n - 2, 1>>;
    for (int i = 1; i < n - 1; ++i)
        for (int j = 1; j < n - 1; ++j) {
            const int p = (i * n + j) * n + 1;
            const auto at = [&](int d) { return inner_row(w.x + p + d); };
            inner_row(w.out + p) =
                w.c0 * at(0) + w.c1 * (at(-1) + at(1) + at(-n) + at(n) + at(-n * n) + at(n * n));
        }
}

template <class W>
void transpose_tensor(W& w) {
    tensor_map<3>(w.out.data, w.batch, w.cols, w.rows) =
        tensor_map<3>(w.x.data, w.batch, w.rows, w.cols).shuffle(Eigen::array<int, 3>{0, 2, 1});
}

/// On a square of the size of a packet, transposeInPlace() shuffles registers.
template <class W>
void transpose_tiled(W& w) {
    for (int b = 0; b < w.batch; ++b) {
        matrix_map x(w.x + b * w.rows * w.cols, w.rows, w.cols),
            out(w.out + b * w.rows * w.cols, w.cols, w.rows);
        for (int j = 0; j < w.cols; j += 16)
            for (int i = 0; i < w.rows; i += 16) {
                Eigen::Matrix<float, 16, 16, RowMajor> tile = x.block<16, 16>(i, j);
                tile.transposeInPlace();
                out.block<16, 16>(j, i) = tile;
            }
    }
}

template <int Axis>
void sum_tensor(workload::sum<Axis>& w) {
    tensor_map<1>(w.out.data, w.n) =
        tensor_map<2>(w.x.data, w.n, w.n).sum(Eigen::IndexList<constant<Axis>>());
}

template <int N>
void matmul(workload::matmul<N>& w) {
    matrix_map out(w.out, N, N);
    out.noalias() = matrix_map(w.a, N, N) * matrix_map(w.b, N, N);
    out = (out.rowwise() + row_map(w.bias, N)).cwiseMax(0.F);
}

/// Three products over a zero-padded copy: the three taps of a kernel row are contiguous in HWC.
auto conv(workload::conv<>& w) {
    constexpr int n = workload::conv<>::side, c = workload::conv<>::c, pitch = n + 2;
    return [&w, padded = buffer<>((pitch + 1) * pitch * c), sums = buffer<>(n * pitch * c)] {
        for (int y = 0; y < n; ++y)
            matrix_map(padded + ((y + 1) * pitch + 1) * c, n, c) = matrix_map(w.x + y * n * c, n, c);
        matrix_map products(sums, n * pitch, c);
        products.rowwise() = row_map(w.bias, c);
        for (int ky = 0; ky < 3; ++ky)
            products.noalias() +=
                Map<row_major_matrix, 0, Eigen::OuterStride<c>>(padded + ky * pitch * c, n * pitch, 3 * c) *
                matrix_map(w.weights + ky * 3 * c * c, 3 * c, c);
        for (int y = 0; y < n; ++y)
            matrix_map(w.out + y * n * c, n, c) = products.middleRows(y * pitch, n).cwiseMax(0.F);
    };
}

}  // namespace

int main() {
#ifdef EIGEN_VERSION_STRING
    note("version", EIGEN_VERSION_STRING);
#else
    note("version", dotted(EIGEN_WORLD_VERSION, EIGEN_MAJOR_VERSION, EIGEN_MINOR_VERSION));
#endif
    run<workload::adam<14>>("", adam<workload::adam<14>, 256>);
    run<workload::adam<14>>("whole", adam<workload::adam<14>, 1 << 14>);
    run<workload::adam<24>>("", adam<workload::adam<24>, 256>);
    run<workload::adam<24>>("whole", adam<workload::adam<24>, 1 << 24>);
    run<workload::gelu<>>("", gelu);
    run<workload::black_scholes<>>("", black_scholes);
    run<workload::softmax<>>("", softmax);
    run<workload::softmax<>>("tensor", softmax_tensor);
    run<workload::layer_norm<>>("", layer_norm);
    run<workload::preprocess<>>("", preprocess);
    run<workload::blur<>>("", separable<workload::blur<>>);
    run<workload::harris<>>("", harris);
    run<workload::unsharp<>>("", separable<workload::unsharp<>>);
    run<workload::heat<>>("", heat);
    run<workload::transpose<>>("", transpose_tiled<workload::transpose<>>);
    run<workload::transpose<>>("tensor", transpose_tensor<workload::transpose<>>);
    run<workload::to_nhwc<>>("", transpose_tiled<workload::to_nhwc<>>);
    run<workload::to_nhwc<>>("tensor", transpose_tensor<workload::to_nhwc<>>);
    run<workload::sum<0>>("", [](auto& w) {
        array_map(w.out, w.n).setZero();
        for (int i = 0; i < w.n; ++i) array_map(w.out, w.n) += array_map(w.x + i * w.n, w.n);
    });
    run<workload::sum<0>>("whole",
                          [](auto& w) { row_map(w.out, w.n) = matrix_map(w.x, w.n, w.n).colwise().sum(); });
    run<workload::sum<0>>("tensor", sum_tensor<0>);
    run<workload::sum<1>>("whole",
                          [](auto& w) { array_map(w.out, w.n) = matrix_map(w.x, w.n, w.n).rowwise().sum(); });
    run<workload::sum<1>>("tensor", sum_tensor<1>);
    run<workload::matmul<512>>("", matmul<512>);
    run<workload::matmul<64>>("", matmul<64>);
    run_prepared<workload::conv<>>("", conv);
}
