// Resize and Upsample. They are separable, so each axis is a few gathers whose indices and weights are found
// here.
#include <algorithm>
#include <cmath>

#include "../node.hpp"

namespace importer {
namespace {

/// Of one axis, since there is a table of that length.
constexpr double longest_axis = 1 << 20;

struct axis_map {
    index axis = 0;
    double from = 0, to = 0;
    /// `to` before it is rounded down: the input's extent times the scale.
    double scaled = 0;
    double roi_start = 0, roi_end = 1;
};

std::string transformation(const node& n) { return n.text("coordinate_transformation_mode", "asymmetric"); }

/// Each formula divides once, so that a position that is exactly a half stays one.
double source_position(const std::string& mode, const axis_map& m, double x) {
    if (mode == "asymmetric") return x * m.from / m.scaled;
    if (mode == "tf_half_pixel_for_nn") return (x + 0.5) * m.from / m.scaled;
    if (mode == "align_corners") return m.scaled == 1 ? 0 : x * (m.from - 1) / (m.scaled - 1);
    if (mode == "tf_crop_and_resize") {
        if (m.to == 1) return (m.roi_start + m.roi_end) / 2 * (m.from - 1);
        return m.roi_start * (m.from - 1) + x * (m.roi_end - m.roi_start) * (m.from - 1) / (m.to - 1);
    }
    if (mode == "pytorch_half_pixel" && m.to == 1) return 0;
    return (x + 0.5) * m.from / m.scaled - 0.5;
}

double nearest(const std::string& mode, double x) {
    if (mode == "floor") return std::floor(x);
    if (mode == "ceil") return std::ceil(x);
    return mode == "round_prefer_ceil" ? std::floor(x + 0.5) : std::ceil(x - 0.5);
}

/// Keys' cubic convolution kernel, at a distance of at most 2.
double cubic_weight(double a, double d) {
    return d <= 1 ? ((a + 2) * d - (a + 3)) * d * d + 1 : a * (d - 1) * (d - 2) * (d - 2);
}

/// What one term of the sum reads at each position of the result.
struct tap {
    dims indices;
    std::vector<double> weights;
};

std::vector<tap> taps_at(const node& n, const std::vector<double>& sources, double extent) {
    const std::string mode = n.text("mode");
    std::vector<tap> taps(mode == "nearest" ? 1 : mode == "linear" ? 2 : 4);
    for (const double x : sources) {
        double at = mode == "nearest" ? nearest(n.text("nearest_mode", "floor"), x)
                                      : std::floor(x) - (mode == "cubic" ? 1 : 0);
        double total = 0;
        for (tap& t : taps) {
            const double distance = std::abs(x - at), inside = std::clamp(at, 0.0, extent - 1);
            double weight = mode == "cubic" ? cubic_weight(n.real("cubic_coeff_a"), distance) : 1 - distance;
            if (mode == "cubic" && at != inside && n.integer("exclude_outside") != 0) weight = 0;
            t.indices.push_back(static_cast<index>(inside));
            t.weights.push_back(weight);
            total += weight;
            at += 1;
        }
        for (tap& t : taps) t.weights.back() = total == 0 ? 0 : t.weights.back() / total;
    }
    return taps;
}

term resample(const node& n, const term& x, index axis, const std::vector<double>& sources) {
    const dims length = {std::ssize(sources)};
    const std::vector<tap> taps = taps_at(n, sources, static_cast<double>(x.shape[axis]));
    std::optional<term> total;
    for (const tap& t : taps) {
        term part = take(x, n.home.constant(integer_array(t.indices, length), "indices"), axis);
        if (taps.size() > 1) {
            const term weights = n.home.constant(real_array(x.type, t.weights, length), "weights");
            part = part * along(weights, axis, x.rank());
        }
        total = total ? *total + part : part;
    }
    return n.let(total.value(), "resized");
}

std::vector<axis_map> axis_maps(const node& n) {
    const index rank = n[0].rank(), scales_input = n.opset < 11 ? 1 : 2;
    const bool is_cropped = transformation(n) == "tf_crop_and_resize";
    const dims sizes = n.has(3) ? n.integers(3) : dims{};
    std::vector<double> scales = n.has(scales_input) ? n.reals(scales_input) : std::vector<double>{};
    if (n.has("scales")) scales = n.attributes.at("scales").reals;
    const dims axes = n.integers("axes", sequence(0, rank));
    const index count = std::ssize(normal_axes(axes, rank));
    require(std::ssize(sizes) + std::ssize(scales) == count && (sizes.empty() || scales.empty()),
            "it needs either a scale or a size for each axis");
    if (is_cropped && sizes.empty()) refuse("tf_crop_and_resize with scales is not supported");
    const std::vector<double> roi = is_cropped ? n.reals(1) : std::vector<double>{};
    require(!is_cropped || std::ssize(roi) == 2 * count, "roi needs a start and an end for each axis");
    for (const double bound : roi) require(std::abs(bound) < longest_axis, "roi is out of range");

    std::vector<axis_map> maps(count);
    for (index i = 0; i < count; ++i) {
        axis_map& m = maps[i];
        m.axis = normal_axis(axes[i], rank);
        m.from = static_cast<double>(n[0].shape[m.axis]);
        m.scaled = sizes.empty() ? m.from * scales[i] : static_cast<double>(sizes[i]);
        require(m.scaled >= 0 && (m.from > 0 || m.scaled == 0), "a scale or a size is out of range");
        if (m.scaled > longest_axis) refuse("an axis of over 2^20 elements is not supported");
        // ONNX infers the extent in single precision, where 10 * 0.7f is 7.
        m.to = std::floor(static_cast<float>(m.scaled));
        if (n.opset < 11 && m.scaled < m.from && n.text("mode") == "nearest")
            refuse("shrinking by nearest is not defined before opset 11");
        if (is_cropped) m.roi_start = roi[i];
        if (is_cropped) m.roi_end = roi[count + i];
    }
    return maps;
}

term resize(node& n) {
    const bool interpolates = n.text("mode") != "nearest";
    term x =
        interpolates ? cast(n.floating(0), n[0].type == element::f64 ? element::f64 : element::f32) : n[0];
    std::optional<term> is_outside;
    for (const axis_map& m : axis_maps(n)) {
        std::vector<double> sources;
        array outside{element::boolean, {static_cast<index>(m.to)}, {}};
        bool is_unchanged = m.to == m.from;
        for (index i = 0; i < outside.shape[0]; ++i) {
            sources.push_back(source_position(transformation(n), m, static_cast<double>(i)));
            outside.push_bits(sources.back() < 0 || sources.back() > m.from - 1);
            is_unchanged &= sources.back() == static_cast<double>(i);
        }
        if (is_unchanged) continue;
        x = resample(n, x, m.axis, sources);
        if (transformation(n) != "tf_crop_and_resize") continue;
        const term mask = along(n.home.constant(outside, "outside"), m.axis, x.rank());
        is_outside = is_outside ? infix(*is_outside, "|", mask) : mask;
    }
    if (is_outside) {
        const term fill = n.home.constant(real_array(element::f32, {n.real("extrapolation_value")}, {}), "");
        x = where(*is_outside, cast(fill, x.type), x);
    }
    return cast(x, n[0].type);
}

}  // namespace

operator_table resize_operators() {
    return {
        {"Resize",
         resize,
         "mode=nearest|linear|cubic nearest_mode=round_prefer_floor|round_prefer_ceil|floor|ceil "
         "coordinate_transformation_mode=half_pixel|pytorch_half_pixel|align_corners|asymmetric|"
         "tf_half_pixel_for_nn|tf_crop_and_resize cubic_coeff_a exclude_outside=0|1 extrapolation_value "
         "antialias=0 axes keep_aspect_ratio_policy=stretch",
         {1, 2, 3}},
        {"Upsample", resize, "mode=nearest|linear scales", {1}, 7},
    };
}

}  // namespace importer
