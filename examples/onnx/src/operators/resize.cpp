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
    /// For an open extent, the whole number that multiplies it. The other fields are then of no use.
    index repeats = 0;
    /// `to` before it is rounded down: the input's extent times the scale.
    double scaled = 0;
    double roi_start = 0, roi_end = 1;
};

std::string transformation(const node& n) { return n.text("coordinate_transformation_mode", "asymmetric"); }

/// In double precision each formula divides once, so that a whole position stays whole. In single precision
/// the scale is rounded first, as ONNX Runtime does it. Only so is a scale of 1/3 a step of exactly 3.
template <class Real>
Real source_position(const std::string& mode, const axis_map& m, index i) {
    const auto unscaled = [&](Real at) -> Real {
        return std::is_same_v<Real, float> ? at / static_cast<Real>(m.scaled / m.from)
                                           : at * m.from / m.scaled;
    };
    const Real half = 0.5, x = i, last_from = m.from - 1, last_to = m.to - 1;
    if (mode == "asymmetric") return unscaled(x);
    if (mode == "tf_half_pixel_for_nn") return unscaled(x + half);
    if (mode == "align_corners") return m.to == 1 ? 0 : x * last_from / last_to;
    if (mode == "tf_crop_and_resize") {
        const Real start = m.roi_start, end = m.roi_end;
        if (m.to == 1) return (start + end) * half * last_from;
        return start * last_from + x * (end - start) * last_from / last_to;
    }
    if (mode == "pytorch_half_pixel" && m.to == 1) return 0;
    return unscaled(x + half) - half;
}

double nearest(const std::string& mode, double x) {
    if (mode == "floor") return std::floor(x);
    if (mode == "ceil") return std::ceil(x);
    // So near to a half is a tie, as in ONNX Runtime: 4.5 / 0.3f - 0.5 falls short of 14.5.
    constexpr double tie = 1e-6;
    return mode == "round_prefer_ceil" ? std::floor(x + 0.5 + tie) : std::ceil(x - 0.5 - tie);
}

/// Keys' cubic convolution kernel, at a distance of at most 2.
double cubic_weight(double a, double d) {
    return d <= 1 ? ((a + 2) * d - (a + 3)) * d * d + 1 : a * (d - 1) * (d - 2) * (d - 2);
}

struct tap {
    index source;
    double weight;
};

using blend = std::vector<tap>;

/// Each element appears once, and none with a weight of 0, which would make NaN of an infinity.
blend blend_at(const node& n, double x, double extent) {
    const auto clamped = [&](double at) { return static_cast<index>(std::clamp(at, 0.0, extent - 1)); };
    const std::string mode = n.text("mode");
    if (mode == "nearest") return {{clamped(nearest(n.text("nearest_mode", "floor"), x)), 1}};
    const bool is_cubic = mode == "cubic", excludes_outside = is_cubic && n.integer("exclude_outside") != 0;
    std::map<index, double> weights;
    double total = 0;
    for (int step = is_cubic ? -1 : 0; step <= (is_cubic ? 2 : 1); ++step) {
        const double at = std::floor(x) + step, distance = std::abs(x - at);
        if (excludes_outside && (at < 0 || at >= extent)) continue;
        const double weight = is_cubic ? cubic_weight(n.real("cubic_coeff_a"), distance) : 1 - distance;
        weights[clamped(at)] += weight;
        total += weight;
    }
    // Such a position is outside a crop, and its value is replaced.
    if (total == 0) return {{clamped(x), 1}};
    blend taps;
    for (const auto& [source, weight] : weights)
        if (weight != 0) taps.push_back({source, weight / total});
    return taps;
}

/// Halves the heaviest tap until there are `count`. Negative weights go first, so that no partial sum is
/// larger than the result need be.
void lengthen(blend& taps, std::size_t count) {
    const auto is_lighter = [](const tap& a, const tap& b) { return a.weight < b.weight; };
    while (taps.size() < count) {
        tap& heaviest = *std::max_element(taps.begin(), taps.end(), is_lighter);
        heaviest.weight /= 2;
        taps.push_back(tap{heaviest});
    }
    std::sort(taps.begin(), taps.end(), is_lighter);
}

term resample(const node& n, const term& x, index axis, const std::vector<double>& sources) {
    std::vector<blend> blends;
    std::size_t count = 1;
    for (const double at : sources)
        count =
            std::max(count, blends.emplace_back(blend_at(n, at, static_cast<double>(x.shape[axis]))).size());
    for (blend& taps : blends) lengthen(taps, count);

    const dims length = {std::ssize(sources)};
    std::optional<term> total;
    for (std::size_t k = 0; k < count; ++k) {
        dims indices;
        std::vector<double> weights;
        for (const blend& taps : blends) {
            indices.push_back(taps[k].source);
            weights.push_back(taps[k].weight);
        }
        term part = take_clamped(x, n.home.constant(integer_array(indices, length), "indices"), axis);
        if (count > 1)
            part =
                part * along(n.home.constant(real_array(x.type, weights, length), "weights"), axis, x.rank());
        total = total ? *total + part : part;
    }
    return n.let(total.value(), "resized");
}

/// An open axis has no table, so it can only stay as it is, or have each element repeated.
index repeats_of(const node& n, index extent, double scale) {
    const std::string mode = transformation(n), rounding = n.text("nearest_mode", "floor");
    const bool is_centred = mode.ends_with("half_pixel") && rounding.starts_with("round");
    const bool repeats =
        n.text("mode") == "nearest" && (is_centred || (mode == "asymmetric" && rounding == "floor"));
    const bool is_whole = scale >= 1 && scale <= 16 && scale == std::floor(scale);
    if (!is_whole || mode.starts_with("tf_") || (scale > 1 && !repeats))
        refuse("an axis that is resized in this way must be constant, not ", extent, "; pass --shape");
    return static_cast<index>(scale);
}

/// 0 unless `size` is a constant multiple of `extent`.
double scale_between(index extent, index size) {
    const index scale = extent == 0 ? 0 : quotient_of(size, extent);
    return !is_open(scale) && product_of(scale, extent) == size ? static_cast<double>(scale) : 0;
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
        const index extent = n[0].shape[m.axis];
        if (is_open(extent) || (!sizes.empty() && is_open(sizes[i]))) {
            m.repeats = repeats_of(n, extent, sizes.empty() ? scales[i] : scale_between(extent, sizes[i]));
            continue;
        }
        m.from = static_cast<double>(extent);
        m.scaled = sizes.empty() ? m.from * scales[i] : static_cast<double>(sizes[i]);
        require(m.scaled >= 0 && (m.from > 0 || m.scaled == 0), "a scale or a size is out of range");
        if (m.scaled > longest_axis) refuse("an axis of over 2^20 elements is not supported");
        // ONNX Runtime finds the extent in single precision, where 10 * 0.7f is 7.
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
        if (m.repeats > 0) x = repeat(x, m.axis, m.repeats);
        std::vector<double> sources;
        array outside{element::boolean, {static_cast<index>(m.to)}, {}};
        bool is_unchanged = m.to == m.from;
        for (index i = 0; i < outside.shape[0]; ++i) {
            // A choice between elements must fall as ONNX Runtime's does, but weights need all their digits.
            const double rounded = source_position<float>(transformation(n), m, i);
            sources.push_back(interpolates ? source_position<double>(transformation(n), m, i) : rounded);
            outside.push_bits(rounded < 0 || rounded > m.from - 1);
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
         {1, 2, 3},
         0,
         {3}},
        {"Upsample", resize, "mode=nearest|linear scales", {1}, 7},
    };
}

}  // namespace importer
