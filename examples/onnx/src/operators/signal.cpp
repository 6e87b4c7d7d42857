// Fourier transforms, and sampling at positions that come with the call.
#include <cmath>
#include <numbers>

#include "../node.hpp"

namespace importer {
namespace {

/// Along the last axis. A real signal has no second part.
using complex_parts = std::vector<term>;

/// Of a length that kiln's transforms do not take, since there is a table of its square.
constexpr index longest_table = 2048;

bool is_fft_length(index length) {
    for (const index factor : {2, 3, 5})
        while (length % factor == 0) length /= factor;
    return length == 1;
}

struct fourier {
    index length;
    bool is_inverse, is_onesided;

    index bins() const { return is_onesided ? length / 2 + 1 : length; }
    index terms_in() const { return is_inverse ? bins() : length; }
    index terms_out() const { return is_inverse ? length : bins(); }
    bool gives_reals() const { return is_inverse && is_onesided; }
};

complex_parts by_fft(const node& n, const fourier& f, const complex_parts& z) {
    dims shape = z[0].shape;
    shape.back() = f.terms_out();
    const std::string whole = join("kiln::complex{", z[0].code, z.size() > 1 ? ", " + z[1].code : "", "}");
    if (f.gives_reals())
        return {{&n.home, join("kiln::irfft(", whole, ", ", f.length, ")"), z[0].type, shape}};
    const std::string code = f.is_onesided ? join("kiln::rfft(", z[0].code, ")")
                                           : join(f.is_inverse ? "kiln::ifft(" : "kiln::fft(", whole, ")");
    const std::string name = n.let({&n.home, code, z[0].type, shape}, "spectrum").code;
    return {{&n.home, name + ".re", z[0].type, shape}, {&n.home, name + ".im", z[0].type, shape}};
}

complex_parts by_table(const node& n, const fourier& f, const complex_parts& z) {
    if (f.length > longest_table)
        refuse("a length of over ", longest_table, " must have no prime factors but 2, 3 and 5");
    const auto length = static_cast<double>(f.length);
    std::vector<double> cosines, sines;
    for (index j = 0; j < f.terms_in(); ++j) {
        // A bin of half a spectrum stands for its mirror image too.
        const double copies = f.gives_reals() && j != 0 && 2 * j != f.length ? 2 : 1;
        const double gain = f.is_inverse ? copies / length : 1;
        for (index k = 0; k < f.terms_out(); ++k) {
            const double angle = 2 * std::numbers::pi * static_cast<double>(j * k % f.length) / length;
            cosines.push_back(gain * std::cos(angle));
            sines.push_back(gain * std::sin(f.is_inverse ? angle : -angle));
        }
    }
    const dims shape = {f.terms_in(), f.terms_out()};
    const term c = n.home.constant(real_array(z[0].type, cosines, shape), "cosines");
    const term s = n.home.constant(real_array(z[0].type, sines, shape), "sines");
    complex_parts result = {matmul(z[0], c), matmul(z[0], s)};
    if (z.size() > 1) result = {result[0] - matmul(z[1], s), result[1] + matmul(z[1], c)};
    if (f.gives_reals()) result.pop_back();
    return result;
}

/// `x` has its parts on the last axis, and so has the result.
term transformed(const node& n, const fourier& f, const term& x, index axis) {
    const index last = x.rank() - 1, count = x.shape[last];
    require(count == 1 || count == 2, "the last axis must have 1 or 2 elements");
    require(!f.is_onesided || f.is_inverse || count == 1, "a one-sided transform needs a real signal");
    const term wide = n.let(cast(x, x.type == element::f64 ? element::f64 : element::f32), "signal");
    complex_parts z;
    for (index i = 0; i < count; ++i) {
        const term part = move_axis(select(wide, last, i), axis, last - 1);
        z.push_back(n.let(pad(part, last - 1, 0, difference_of(f.terms_in(), x.shape[axis])), "part"));
    }
    z = is_fft_length(f.length) ? by_fft(n, f, z) : by_table(n, f, z);
    for (term& part : z) part = move_axis(part, last - 1, axis);
    return cast(stack(z, last), x.type);
}

index one_length(const node& n, index input, index otherwise, const char* what) {
    return checked(n.has(input) ? n.integers(input) : dims{otherwise}, 1, 1, what)[0];
}

term dft(node& n) {
    const term& x = n.ranked(0, 2);
    const index axis =
        normal_axis(n.has(2) ? n.scalar(2).known->integer(0) : n.integer("axis", -2), x.rank());
    require(axis < x.rank() - 1, "the last axis holds the parts of each number");
    fourier f{0, n.integer("inverse") != 0, n.integer("onesided") != 0};
    f.length = one_length(n, 1, f.gives_reals() ? sum_of(product_of(x.shape[axis], 2), -2) : x.shape[axis],
                          "the length");
    return transformed(n, f, x, axis);
}

term stft(node& n) {
    const term& x = n[0];
    require(x.rank() == 3, "the signal must have rank 3");
    const index step = one_length(n, 1, 0, "frame_step");
    const index length = one_length(n, 3, n.has(2) ? n[2].size() : x.shape[1], "frame_length");
    require(length <= x.shape[1], "a frame is longer than the signal");
    require(!n.has(2) || n[2].shape == dims{length}, "the window is not as long as a frame");
    const index count = sum_of(quotient_of(sum_of(x.shape[1], -length), step), 1);
    term frames = slice(windows(x, 1, length), 1, 0, count, step);
    if (n.has(2)) frames = frames * n[2];
    return transformed(n, {length, false, n.integer("onesided") != 0}, move_axis(frames, 3, 2), 2);
}

/// One of the elements that a sample blends along one axis. The nearest has no weight.
struct sample_tap {
    term place;
    std::optional<term> weight;
};

std::vector<sample_tap> sample_taps(const node& n, const term& coordinate, index extent) {
    const term at = n.let(n.integer("align_corners") != 0 ? (coordinate + 1) / 2 * sum_of(extent, -1)
                                                          : ((coordinate + 1) * extent - 1) / 2,
                          "position");
    const std::string mode = n.text("mode");
    if (mode == "nearest") return {{cast(call("round", {at}), element::i64), {}}};
    const term below = n.let(call("floor", {at}), "below"), t = n.let(at - below, "fraction");
    const term first = n.let(cast(below, element::i64), "first");
    if (mode.ends_with("linear")) return {{first, 1 - t}, {first + 1, t}};
    // Keys' cubic, with a = -3/4.
    const term u = n.let(1 - t, "rest");
    const auto inner = [&](const term& d) { return n.let((1.25 * d - 2.25) * d * d + 1, "weight"); };
    const auto outer = [&](const term& d, const term& e) { return n.let(-0.75 * d * e * e, "weight"); };
    return {{first - 1, outer(t, u)}, {first, inner(t)}, {first + 1, inner(u)}, {first + 2, outer(u, t)}};
}

/// Blends over the axes that `places` does not yet have. `pixels` has its channels last.
term sampled(const node& n, const term& pixels, const std::vector<std::vector<sample_tap>>& axes,
             std::size_t axis, const std::string& places) {
    if (axis == axes.size()) {
        const std::string padding = n.text("padding_mode");
        const char* mirror = n.integer("align_corners") != 0 ? "reflect" : "symmetric";
        const char* outside = padding == "zeros" ? "zero" : padding == "border" ? "edge" : mirror;
        dims shape = axes[0][0].place.shape;
        shape.push_back(pixels.shape.back());
        return call("gather", pixels, join("{", places, "}, kiln::border::", outside), shape);
    }
    std::optional<term> total;
    for (const auto& [place, weight] : axes[axis]) {
        term part = sampled(n, pixels, axes, axis + 1, join(places, ", ", place.code));
        if (weight) part = part * reshape(*weight, weight->shape + dims{1});
        total = n.let(total ? *total + part : part, "blend");
    }
    return total.value_or(pixels);
}

term grid_sample(node& n) {
    const term &x = n.ranked(0, 3), &grid = n[1];
    const index rank = x.rank() - 2;
    require(grid.rank() == x.rank() && grid.shape.back() == rank && may_equal(grid.shape[0], x.shape[0]),
            "a grid of shape ", braced(grid.shape), " does not suit an image of shape ", braced(x.shape));
    if (rank > (n.text("mode").ends_with("cubic") ? 2 : 3))
        refuse(rank, " spatial axes are not supported in this mode");
    const bool blends = n.text("mode") != "nearest";
    const element real = grid.type == element::f64 || x.type == element::f64 ? element::f64 : element::f32;
    const term pixels = n.let(move_axis(blends ? cast(n.floating(0), real) : x, 1, rank + 1), "pixels");
    std::vector<std::vector<sample_tap>> axes;
    axes.reserve(rank);
    // A grid lists the innermost axis first.
    for (index k = 0; k < rank; ++k)
        axes.push_back(sample_taps(n, cast(select(grid, rank + 1, rank - 1 - k), real), x.shape[2 + k]));
    const term image = n.let(along(arange(n.home, grid.shape[0]), 0, rank + 1), "image");
    return cast(move_axis(sampled(n, pixels, axes, 0, image.code), rank + 1, 1), x.type);
}

}  // namespace

operator_table signal_operators() {
    return {
        {"DFT", dft, "axis inverse onesided", {1, 2}},
        {"STFT", stft, "onesided", {1, 3}},
        {"GridSample", grid_sample,
         "align_corners mode=nearest|linear|bilinear|cubic|bicubic padding_mode=zeros|border|reflection"},
    };
}

}  // namespace importer
