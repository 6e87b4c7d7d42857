// Names for the axes of images and feature maps.
#pragma once

#include "kiln/util/axes.hpp"
#include "kiln/util/error.hpp"

namespace kiln {

/// The order of the axes, outermost first: batch (n), channel, depth, height, width.
enum class layout { nchw, nhwc, ncw, nwc, ncdhw, ndhwc };

enum class dim { batch, channel, height, width, depth };

namespace KILN_DETAIL {

struct layout_row {
    const char* name;
    int rank;
    dim dims[5];
};

constexpr layout_row describe_layout(layout order) {
    constexpr dim n = dim::batch, c = dim::channel, d = dim::depth, h = dim::height, w = dim::width;
    switch (order) {
        case layout::nchw: return {"nchw", 4, {n, c, h, w}};
        case layout::nhwc: return {"nhwc", 4, {n, h, w, c}};
        case layout::ncw: return {"ncw", 3, {n, c, w}};
        case layout::nwc: return {"nwc", 3, {n, w, c}};
        case layout::ncdhw: return {"ncdhw", 5, {n, c, d, h, w}};
        case layout::ndhwc: return {"ndhwc", 5, {n, d, h, w, c}};
    }
    fail("layout: ", static_cast<int>(order), " is not a layout");
}

constexpr const char* dim_name(dim which) {
    switch (which) {
        case dim::batch: return "batch";
        case dim::channel: return "channel";
        case dim::height: return "height";
        case dim::width: return "width";
        case dim::depth: return "depth";
    }
    return "such";
}

}  // namespace KILN_DETAIL

/// The axis that holds a dimension. One that the layout lacks is an error.
KILN_ABI constexpr int axis_of(layout order, dim which) {
    const detail::layout_row row = detail::describe_layout(order);
    for (int axis = 0; axis < row.rank; ++axis)
        if (row.dims[axis] == which) return axis;
    detail::fail("axis_of: layout ", row.name, " has no ", detail::dim_name(which), " dimension");
}

/// The dimension that an axis holds. A negative axis counts from the last.
KILN_ABI constexpr dim dim_at(layout order, index axis) {
    const detail::layout_row row = detail::describe_layout(order);
    const auto known = normalize_axis(axis, row.rank);
    if (!known) detail::fail("dim_at: layout ", row.name, " has no axis ", axis);
    return row.dims[*known];
}

}  // namespace kiln
