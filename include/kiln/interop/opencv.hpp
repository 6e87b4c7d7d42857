// Views to and from cv::Mat.
#pragma once

#include <climits>
#include <opencv2/core.hpp>

#include "kiln/interop/detail/foreign.hpp"

namespace kiln {
namespace KILN_DETAIL {

template <class T>
constexpr int opencv_depth() {
    constexpr int depth = element_of<T> == element::u8    ? CV_8U
                          : element_of<T> == element::i8  ? CV_8S
                          : element_of<T> == element::u16 ? CV_16U
                          : element_of<T> == element::i16 ? CV_16S
                          : element_of<T> == element::i32 ? CV_32S
                          : element_of<T> == element::f16 ? CV_16F
                          : element_of<T> == element::f32 ? CV_32F
                          : element_of<T> == element::f64 ? CV_64F
                                                          : -1;
    static_assert(depth >= 0, "kiln: cv::Mat has no such element type");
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

template <index Last, std::size_t... Outer>
auto shape_ending_in(std::index_sequence<Outer...>)
    -> shape<entry_for<(static_cast<void>(Outer), dynamic)>..., entry_for<Last>>;

inline void check_mat(const cv::Mat& mat, int depth, index channels, int rank, bool is_temporary) {
    if (mat.dims == 0) fail("from_opencv: the matrix is empty");
    if (mat.depth() != depth || (channels != dynamic && channels != mat.channels())) {
        const int wanted =
            CV_MAKETYPE(depth, channels == dynamic ? mat.channels() : static_cast<int>(channels));
        fail("from_opencv: the matrix holds ", cv::typeToString(mat.type()).c_str(), ", not ",
             cv::typeToString(wanted).c_str());
    }
    const bool may_omit_channels = mat.channels() == 1 && channels == dynamic;
    if (rank != mat.dims + 1 && !(rank == mat.dims && may_omit_channels)) {
        fail("from_opencv: a ", mat.dims, "-dimensional matrix of ", cv::typeToString(mat.type()).c_str(),
             " has rank ", may_omit_channels ? mat.dims : mat.dims + 1, ", not ", rank);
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
    static_assert(Rank >= 2, "kiln: from_opencv: a matrix has rank 2 at least");
    constexpr bool is_const = std::is_const_v<std::remove_reference_t<Mat>>;
    using pixel = detail::opencv_pixel<std::conditional_t<is_const, const Pixel, Pixel>>;
    using number = typename pixel::number;
    const cv::Mat& mat = matrix;
    detail::check_mat(mat, detail::opencv_depth<number>(), pixel::channels, Rank,
                      !std::is_lvalue_reference_v<Mat>);

    std::array<index, Rank> extents{}, steps{};
    for (int axis = 0; axis < Rank; ++axis) {
        extents[axis] = axis < mat.dims ? mat.size[axis] : mat.channels();
        steps[axis] = axis < mat.dims ? static_cast<index>(mat.step[axis] / sizeof(number)) : 1;
    }
    using shape_type =
        decltype(detail::shape_ending_in<pixel::channels>(std::make_index_sequence<Rank - 1>{}));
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
