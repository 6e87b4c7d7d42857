// Views to and from cv::Mat.
#pragma once

#include <climits>
#include <opencv2/core.hpp>

#include "kiln/interop/detail/foreign.hpp"

namespace kiln {
namespace KILN_DETAIL {

constexpr int opencv_depth_of(element type) {
    switch (type) {
        case element::u8: return CV_8U;
        case element::i8: return CV_8S;
        case element::u16: return CV_16U;
        case element::i16: return CV_16S;
        case element::i32: return CV_32S;
        case element::f16: return CV_16F;
        case element::f32: return CV_32F;
        case element::f64: return CV_64F;
#if CV_VERSION_MAJOR >= 5
        case element::boolean: return CV_Bool;
        case element::u32: return CV_32U;
        case element::u64: return CV_64U;
        case element::i64: return CV_64S;
        case element::bf16: return CV_16BF;
#endif
        default: return -1;
    }
}

template <class T>
constexpr int opencv_depth() {
    constexpr int depth = opencv_depth_of(element_of<T>);
    static_assert(depth >= 0, "kiln: cv::Mat has no such element type before OpenCV 5");
    return depth;
}

/// `channels` is `dynamic` for a plain number, which leaves the count to the matrix.
template <class Pixel>
struct opencv_pixel {
    using number = Pixel;
    static constexpr index channels = dynamic;
};
template <class T, int Channels>
struct opencv_pixel<cv::Vec<T, Channels>> {
    using number = T;
    static constexpr index channels = Channels;
};
template <class Pixel>
struct opencv_pixel<const Pixel> : opencv_pixel<Pixel> {
    using number = const typename opencv_pixel<Pixel>::number;
};

template <index Last, std::size_t... Axes>
auto shape_ending_in(std::index_sequence<Axes...>)
    -> shape<entry_for<Axes + 1 == sizeof...(Axes) ? Last : dynamic>...>;

/// How many axes of a view of that rank are the matrix's own. One more, if there is one, holds the channels.
/// OpenCV 5 has matrices of 0 and 1 dimensions, which it also sees as one row.
inline int matrix_axes(const cv::Mat& mat, index channels, int rank) {
    const int most = mat.dims < 2 ? 2 : mat.dims;
    const bool has_channel_axis = channels != dynamic || rank == most + 1;
    const int axes = has_channel_axis ? rank - 1 : rank;
    const bool needs_channel_axis = channels != dynamic || mat.channels() > 1;
    if ((axes != mat.dims && axes != most) || (needs_channel_axis && !has_channel_axis)) {
        fail("from_opencv: a ", mat.dims, "-dimensional matrix of ", cv::typeToString(mat.type()).c_str(),
             " has rank ", needs_channel_axis ? most + 1 : most, ", not ", rank);
    }
    return axes;
}

inline void check_mat(const cv::Mat& mat, int depth, index channels, bool is_temporary) {
    if (mat.dims == 0 && mat.data == nullptr) fail("from_opencv: the matrix is empty");
    if (mat.depth() != depth || (channels != dynamic && channels != mat.channels())) {
        const int wanted =
            CV_MAKETYPE(depth, channels == dynamic ? mat.channels() : static_cast<int>(channels));
        fail("from_opencv: the matrix holds ", cv::typeToString(mat.type()).c_str(), ", not ",
             cv::typeToString(wanted).c_str());
    }
    // The type cannot tell a region of a living image from the last owner of one.
    if (is_temporary && mat.u != nullptr && CV_XADD(&mat.u->refcount, 0) == 1) {
        fail("from_opencv: the view would outlive this temporary; give the matrix a name");
    }
}

/// Constant elements for OpenCV, which has no constant `Mat`. Only a `cv::InputArray` accepts it.
class input_mat {
public:
    explicit input_mat(cv::Mat mat) : mat_(std::move(mat)) {}
    operator cv::_InputArray() const { return {mat_}; }

private:
    cv::Mat mat_;
};

}  // namespace KILN_DETAIL

/// A view of the same elements, which is constant if the matrix or `Pixel` is. Channels are the last axis:
/// `<float>` gives (rows, columns), `<cv::Vec3b>` gives (rows, columns, 3_c), and `<float, 3>` takes any
/// number of channels.
template <class Pixel, int Rank = detail::opencv_pixel<Pixel>::channels == detail::dynamic ? 2 : 3, class Mat>
KILN_ABI auto from_opencv(Mat&& matrix) {
    static_assert(std::is_base_of_v<cv::Mat, std::remove_cvref_t<Mat>>,
                  "kiln: from_opencv takes a cv::Mat; assign an expression to one first");
    constexpr bool is_const = std::is_const_v<std::remove_reference_t<Mat>>;
    using pixel = detail::opencv_pixel<std::conditional_t<is_const, const Pixel, Pixel>>;
    using number = typename pixel::number;
    const cv::Mat& mat = matrix;
    detail::check_mat(mat, detail::opencv_depth<number>(), pixel::channels, !std::is_lvalue_reference_v<Mat>);

    const int axes = detail::matrix_axes(mat, pixel::channels, Rank);

    std::array<index, Rank> extents{}, steps{};
    for (int axis = 0; axis < Rank; ++axis) {
        const int own = axis - (axes - mat.dims);  // negative on an axis that the matrix lacks
        extents[axis] = own < 0 ? 1 : own < mat.dims ? mat.size[own] : mat.channels();
        steps[axis] = own >= 0 && own < mat.dims ? static_cast<index>(mat.step[own] / sizeof(number)) : 1;
    }
    using shape_type = decltype(detail::shape_ending_in<pixel::channels>(std::make_index_sequence<Rank>{}));
    return detail::strided_view<shape_type>(reinterpret_cast<number*>(mat.data), extents, steps);
}

/// A `cv::Mat` over the same elements, from (rows, columns) or (rows, columns, channels). Rows may have a
/// pitch, but no gaps inside. Constant elements give an object that OpenCV takes only as an input.
template <class Source>
KILN_ABI auto to_opencv(Source&& source) {
    static_assert(detail::viewable<Source>, "kiln: to_opencv takes a view, or a tensor that has a name");
    constexpr int rank = detail::rank_of<Source>;
    static_assert(rank == 2 || rank == 3, "kiln: to_opencv: the rank must be 2, or 3 with channels last");
    using number = std::remove_const_t<detail::pointee_of<Source>>;
    const view v(source);
    const auto extents = v.shape().to_array();
    const auto steps = detail::tidy_strides(v);
    const index channels = rank == 3 ? extents.back() : 1;
    if (extents[0] > INT_MAX || extents[1] > INT_MAX || channels < 1 || channels > CV_CN_MAX) {
        detail::fail("to_opencv: a cv::Mat cannot have shape ", extents, "; it has 1 to ", CV_CN_MAX,
                     " channels, and 32-bit sizes");
    }
    if (steps.back() != 1 || steps[1] != channels || steps[0] < extents[1] * channels) {
        detail::fail("to_opencv: shape ", extents, " with strides ", v.strides().to_array(),
                     " does not have dense, ascending rows; use kiln::copy first");
    }
    cv::Mat mat(static_cast<int>(extents[0]), static_cast<int>(extents[1]),
                CV_MAKETYPE(detail::opencv_depth<number>(), static_cast<int>(channels)),
                const_cast<number*>(v.data()), static_cast<std::size_t>(steps[0]) * sizeof(number));
    if constexpr (std::is_const_v<detail::pointee_of<Source>>) {
        return detail::input_mat(mat);
    } else {
        return mat;
    }
}

}  // namespace kiln
