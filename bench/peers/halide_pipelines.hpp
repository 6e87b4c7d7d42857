// Halide's algorithms, and their hand schedules for one core. An autoscheduler gets the same algorithms.
#pragma once

#include <Halide.h>

#include <vector>

#include "../workloads.hpp"

namespace bench::halide {

using namespace Halide;

inline constexpr int lanes = 16;
inline constexpr auto unchecked = PrefetchBoundStrategy::NonFaulting;
inline const Var x("x"), y("y"), z("z"), xo("xo"), yo("yo"), xi("xi"), yi("yi"), zi("zi");

/// An input and an output of one fixed shape, innermost first. A margin of the output is not computed.
struct pipeline {
    explicit pipeline(const std::vector<int>& shape, int margin = 0)
        : in(Float(32), int(shape.size()), "in") {
        in.set_host_alignment(64);
        for (int d = 0, stride = 1; d < in.dimensions(); stride *= shape[d++]) {
            in.dim(d).set_bounds(0, shape[d]).set_stride(stride).set_estimate(0, shape[d]);
            axes.push_back({margin, shape[d] - 2 * margin, stride});
        }
    }

    /// For after `out` is defined.
    void fix_output() {
        Region estimates;
        for (int d = 0; d < in.dimensions(); ++d) {
            out.output_buffer().dim(d).set_bounds(axes[d].min, axes[d].extent).set_stride(axes[d].stride);
            estimates.emplace_back(axes[d].min, axes[d].extent);
        }
        out.set_estimates(estimates);
        if (axes[0].min == 0) out.output_buffer().set_host_alignment(64);
    }

    ImageParam in;
    Func out;
    std::vector<halide_dimension_t> axes;
};

struct softmax : pipeline {
    using W = workload::softmax<>;
    static constexpr int width = 4 * lanes;  // four independent accumulators

    explicit softmax(bool fast) : pipeline({W::cols, W::rows}) {
        tops(x, y) = Float(32).min();
        tops(x, y) = max(tops(x, y), in(chunk * width + x, y));
        top(y) = Float(32).min();
        top(y) = max(top(y), tops(lane, y));
        e(x, y) = fast ? fast_exp(in(x, y) - top(y)) : exp(in(x, y) - top(y));
        sums(x, y) += e(chunk * width + x, y);
        total(y) += sums(lane, y);
        inverse(y) = 1.F / total(y);
        out(x, y) = e(x, y) * inverse(y);
    }

    pipeline by_rows(bool prefetch) {
        out.vectorize(x, lanes);
        e.compute_at(out, y).store_in(MemoryType::Stack).vectorize(x, 2 * lanes);
        if (prefetch) e.prefetch(in, x, y, 1, unchecked);
        inverse.compute_at(out, y);
        for (Func f : {tops, sums}) f.compute_at(out, y).vectorize(x, width).update().vectorize(x, width);
        for (Func f : {top, total}) f.compute_at(out, y).update().atomic().vectorize(lane);
        return *this;
    }

    RDom chunk{0, W::cols / width}, lane{0, width};
    Func tops, top, e, sums, total, inverse;
};

/// Symmetric taps along one axis. `at(t)` is the sample at offset t.
template <class W, class At>
Expr filter(At at) {
    Expr sum = W::taps[W::radius] * at(0);
    for (int t = 1; t <= W::radius; ++t) sum += W::taps[W::radius + t] * (at(-t) + at(t));
    return sum;
}

inline Expr clamp_x(const Expr& e) { return clamp(likely(e), 0, workload::image<>::w - 1); }
inline Expr clamp_y(const Expr& e) { return clamp(e, 0, workload::image<>::h - 1); }

template <class W>
struct vertical_first : pipeline {
    vertical_first() : pipeline({W::w, W::h}) {
        vertical(x, y) = filter<W>([&](int t) { return in(x, clamp_y(y + t)); });
        const Expr blurred = filter<W>([&](int t) { return vertical(clamp_x(x + t), y); });
        out(x, y) = W::sharpens ? 2.F * in(x, y) - blurred : blurred;
    }

    /// The vertical pass fills whole lines, which the horizontal pass consumes.
    pipeline in_lines(int rows) {
        out.split(y, yo, yi, rows).vectorize(x, lanes);
        vertical.compute_at(out, yo).store_in(MemoryType::Stack).vectorize(x, lanes).reorder(y, x).unroll(y);
        return *this;
    }

    Func vertical;
};

template <class W>
struct horizontal_first : pipeline {
    horizontal_first() : pipeline({W::w, W::h}) {
        horizontal(x, y) = filter<W>([&](int t) { return in(clamp_x(x + t), clamp_y(y)); });
        const Expr blurred = filter<W>([&](int t) { return horizontal(x, y + t); });
        out(x, y) = W::sharpens ? 2.F * in(x, y) - blurred : blurred;
    }

    /// One pass that stores nothing: the output rows share horizontal sums in registers.
    pipeline inlined(int rows, bool prefetch) {
        out.tile(x, y, xo, yo, xi, yi, lanes, rows).vectorize(xi).unroll(yi);
        if (prefetch) out.prefetch(in, xo, yo, 1, unchecked);
        return *this;
    }

    /// The same with the sharing spelled out, since Halide 21 does not always find it.
    pipeline in_registers(int rows) {
        horizontal.compute_at(out, xo).store_in(MemoryType::Register).vectorize(x).unroll(y);
        return inlined(rows, false);
    }

    Func horizontal;
};

struct harris : pipeline {
    using W = workload::harris<>;

    /// A border that is a stage of its own leaves the other stages' reads affine, as an autoscheduler
    /// prefers.
    explicit harris(bool border_stages) : pipeline({W::w, W::h}) {
        const auto with_border = [&](const Func& f) {
            return border_stages ? BoundaryConditions::repeat_edge(f, {{0, W::w}, {0, W::h}}) : f;
        };
        const Func image = with_border(in);
        const auto at = [&](int right, int down) {
            return border_stages ? Expr(image(x + right, y + down))
                                 : in(clamp_x(clamp_x(x) + right), clamp_y(clamp_y(y) + down));
        };
        const auto difference = [&](int down) { return at(1, down) - at(-1, down); };
        const auto smooth = [&](int down) { return at(-1, down) + 2.F * at(0, down) + at(1, down); };
        gx(x, y) = W::scale * (difference(-1) + 2.F * difference(0) + difference(1));
        gy(x, y) = W::scale * (smooth(1) - smooth(-1));
        const auto box = [&](const Func& a, const Func& b) {
            Func product, across;
            product(x, y) = a(x, y) * b(x, y);
            across(x, y) = product(x - 1, y) + product(x, y) + product(x + 1, y);
            return across(x, y - 1) + across(x, y) + across(x, y + 1);
        };
        const Func dx = with_border(gx), dy = with_border(gy);
        const Expr xx = box(dx, dx), xy = box(dx, dy), yy = box(dy, dy);
        out(x, y) = xx * yy - xy * xy - W::k * (xx + yy) * (xx + yy);
    }

    /// The gradients slide down the image in a ring, `rows` output rows at a time.
    pipeline in_ring(int rows) {
        out.tile(x, y, xo, yo, xi, yi, lanes, rows).vectorize(xi).unroll(yi);
        for (Func g : {gx, gy}) {
            g.store_root().compute_at(out, yo).fold_storage(y, rows <= 6 ? 8 : 16).align_storage(x, lanes);
            g.vectorize(x, lanes).split(y, y, yi, 2, TailStrategy::RoundUp).reorder(yi, x, y).unroll(yi);
        }
        gx.compute_with(gy, x);
        return *this;
    }

    Func gx, gy;
};

struct heat : pipeline {
    using W = workload::heat<>;

    heat() : pipeline({W::n, W::n, W::n}, 1) {
        out(x, y, z) = W::c0 * in(x, y, z) + W::c1 * (in(x - 1, y, z) + in(x + 1, y, z) + in(x, y - 1, z) +
                                                      in(x, y + 1, z) + in(x, y, z - 1) + in(x, y, z + 1));
    }

    /// Strips of 127 rows keep a few planes in cache, and the output planes share their loads.
    pipeline in_strips(int planes, bool prefetch) {
        out.split(y, yo, yi, 127).split(z, z, zi, planes).split(x, x, xi, lanes);
        out.reorder(xi, zi, x, yi, z, yo).vectorize(xi).unroll(zi);
        if (prefetch) out.prefetch(in, x, yi, 2, unchecked);
        return *this;
    }
};

}  // namespace bench::halide
