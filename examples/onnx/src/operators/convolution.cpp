// Convolutions over one to three axes, all by way of kiln::conv2d.
#include "../channels_last.hpp"
#include "monotone.hpp"
#include "sliding.hpp"

namespace importer {
namespace {

dims spatial(const term& x) { return {x.shape.begin() + 2, x.shape.end()}; }

term convolve_plane(term x, const term& w, slides plane, index groups) {
    const dims shape = {x.shape[0], w.shape[0], plane[0].count(), plane[1].count()};
    for (slide& s : plane) {
        if (s.before == s.after) continue;
        x = pad(x, s.axis, s.before, s.after);
        s.before = 0;
    }
    const std::string options =
        join(plane_option("stride", plane, &slide::stride, 1), plane_option("pad", plane, &slide::before, 0),
             plane_option("dilation", plane, &slide::dilation, 1),
             groups == 1 ? "" : join(".groups = ", groups, ", "));
    // In NHWC a vector holds filters, so there must be enough, and their weights must be laid out at import.
    if (!w.known || (w.shape[0] < 8 && !x.nhwc))
        return call("conv2d", x, join(w.code, ", {", options, ".layout = kiln::layout::nchw}"), shape);
    const std::string rest = options.empty() ? "" : join(", {", options.substr(0, options.size() - 2), "}");
    return from_nhwc(call("conv2d", to_nhwc(x), transpose(w, {2, 3, 1, 0}).code + rest,
                          {shape[0], shape[2], shape[3], shape[1]}));
}

/// A line is an image one row high.
term convolve_line(const term& x, const term& w, slide s, index groups) {
    const auto as_image = [](const term& t) { return reshape(t, {t.shape[0], t.shape[1], 1, t.shape[2]}); };
    s.axis = 3;
    const term y = convolve_plane(as_image(x), as_image(w), {{2, 1, 1, 1, 1, 0, 0}, s}, groups);
    return reshape(y, {y.shape[0], y.shape[1], y.shape[3]});
}

/// The positions in depth join the batch and the taps in depth join the channels, which keeps within kiln's
/// rank.
term convolve_volume(const node& n, const term& x, const term& w, const slides& all, index groups) {
    const slide& depth = all[0];
    slides plane = {all[1], all[2]};
    for (slide& s : plane) --s.axis;
    const term taps = transpose(taps_of(pad(x, 2, depth.before, depth.after), depth), {0, 2, 1, 5, 3, 4});
    const term images = reshape(taps, {product_of(x.shape[0], depth.count()),
                                       product_of(x.shape[1], depth.taps), x.shape[3], x.shape[4]});
    const term filters = reshape(w, {w.shape[0], w.shape[1] * depth.taps, w.shape[3], w.shape[4]});
    const term y = n.let(convolve_plane(n.let(images, "images"), filters, plane, groups), "planes");
    return transpose(reshape(y, dims{x.shape[0], depth.count(), w.shape[0]} + spatial(y)), {0, 2, 1, 3, 4});
}

term convolve(const node& n, const term& x, const term& w, const slides& all, index groups) {
    require_constant(dims{x.shape[1]} + w.shape, "the channels and the filters' shape");
    require(x.shape[1] % groups == 0 && x.shape[1] / groups == w.shape[1] && w.shape[0] % groups == 0,
            "shape ", braced(n[0].shape), " and weights ", braced(w.shape), " do not agree, with ", groups,
            " groups");
    return all.size() == 1   ? convolve_line(x, w, all[0], groups)
           : all.size() == 2 ? convolve_plane(x, w, all, groups)
                             : convolve_volume(n, x, w, all, groups);
}

term with_bias(const node& n, const term& y) {
    if (!n.has(2)) return y;
    require(n[2].shape == dims{y.shape[1]}, "the bias must have one number for each filter");
    return add_bias(y, along(n[2], 1, y.rank()));
}

index groups_of(const node& n) { return checked({n.integer("group")}, 1, 1, "group")[0]; }

term conv(node& n) {
    const std::optional<term> exact = quantized_conv(n);
    return with_bias(n, exact ? *exact : convolution(n, n[0], n[1]));
}

/// With `stride - 1` zeros after each element of the axis.
term spread(const term& x, index axis, index stride) {
    if (stride == 1) return x;
    dims shape = x.shape, apart = x.shape;
    shape[axis] *= stride;
    apart.insert(apart.begin() + axis + 1, 1);
    return reshape(pad(reshape(x, apart), axis + 1, 0, stride - 1), shape);
}

/// The filters of the convolution that a transposed one equals: flipped, with inputs and outputs exchanged.
term reversed_filters(const term& w, index groups) {
    const index inputs = w.shape[0] / groups, outputs = w.shape[1];
    const term grouped = reshape(w, dims{groups, inputs, outputs} + spatial(w));
    term result = reshape(transpose(grouped, dims{0, 2, 1} + sequence(3, grouped.rank())),
                          dims{groups * outputs, inputs} + spatial(w));
    for (index axis = 2; axis < w.rank(); ++axis) result = flip(result, axis);
    return result;
}

/// Sets the widths that are cropped from the `whole` result so that `wanted` elements are left.
void crop_to(slide& s, index whole, index wanted, const node& n) {
    const bool upper = n.text("auto_pad") == "SAME_UPPER";
    // The text of the first version has the two sides exchanged, and runtimes do not follow it.
    if (n.opset < 11 && whole > wanted && (whole - wanted) % 2 != 0)
        refuse("an odd amount of automatic padding is not supported before opset 11");
    if (whole >= wanted) return s.share_padding(whole - wanted, upper);
    if (wanted - whole > 1) refuse("an output_shape that is over one element too large is not supported");
    s.before = 0;
    s.after = -1;
}

term conv_transpose(node& n) {
    slides all = stated_slides(n, spatial(n.ranked(1, 3)));
    require_constant(spatial(n[0]) + n[1].shape, "the image's and the filters' shapes");
    const index rank = std::ssize(all);
    const dims extra = checked(n.integers("output_padding", dims(rank, 0)), rank, 0, "output_padding");
    term x = n[0];
    for (index k = 0; k < rank; ++k) {
        slide& s = all[k];
        const index whole = (s.extent - 1) * s.stride + s.reach() + extra[k];
        if (n.has("output_shape")) {
            crop_to(s, whole, checked(n.integers("output_shape"), rank, 1, "output_shape")[k], n);
        } else if (n.text("auto_pad").starts_with("SAME")) {
            if (whole < s.extent * s.stride)
                refuse("auto_pad with a stride beyond the kernel is not supported");
            crop_to(s, whole, s.extent * s.stride, n);
        }
        require(s.before + s.after < whole, "the padding leaves no output");
        x = n.let(spread(x, s.axis, s.stride), "spread");
        s = {s.axis,
             s.extent * s.stride,
             s.taps,
             1,
             s.dilation,
             s.reach() - 1 - s.before,
             s.reach() - s.stride + extra[k] - s.after};
        // Padding comes first, since more may be cropped from one side than the input holds.
        if (s.before < 0 || s.after < 0) {
            const index before = std::max<index>(s.before, 0);
            x = slice(pad(x, s.axis, before, std::max<index>(s.after, 0)), s.axis, before - s.before,
                      s.padded());
            s = {s.axis, s.padded(), s.taps, 1, s.dilation, 0, 0};
        }
    }
    const index groups = groups_of(n);
    return with_bias(n, convolve(n, x, n.let(reversed_filters(n[1], groups), "filters"), all, groups));
}

}  // namespace

term convolution(const node& n, const term& x, const term& w) {
    require(w.rank() >= 3, "the weights have shape ", braced(w.shape), ", but need 3 axes");
    return convolve(n, x, w, slides_of(n, spatial(w)), groups_of(n));
}

operator_table convolution_operators() {
    return {
        {"Conv", conv, convolution_attributes},
        {"ConvTranspose", conv_transpose,
         "auto_pad=NOTSET|SAME_UPPER|SAME_LOWER|VALID dilations group kernel_shape pads strides "
         "output_padding output_shape"},
    };
}

}  // namespace importer
