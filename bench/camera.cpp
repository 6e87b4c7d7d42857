// The camera example from 1080p to 640 x 640, beside the same steps in OpenCV. Each has one thread, and keeps
// its buffers between frames.
#include <cmath>
#include <opencv2/core.hpp>
#include <opencv2/imgproc.hpp>

#include "../examples/camera/preprocess.hpp"
#include "harness.hpp"

namespace {

using namespace kiln::literals;

constexpr int frame_height = 1080, frame_width = 1920, pitch = 2048;
constexpr int side = 640, fitted_height = side * frame_height / frame_width;
constexpr std::size_t plane = std::size_t{side} * side;

/// It stays in bytes for as long as it can, and resizes straight into the letterbox.
class opencv_steps {
public:
    void operator()(std::uint8_t* frame, float* out) {
        cv::cvtColor(cv::Mat(frame_height * 3 / 2, frame_width, CV_8UC1, frame, pitch), rgb_,
                     cv::COLOR_YUV2RGB_NV12);
        constexpr int top = (side - fitted_height) / 2;
        cv::Mat fitted = boxed_.rowRange(top, top + fitted_height);
        cv::resize(rgb_, fitted, fitted.size(), 0, 0, cv::INTER_LINEAR);
        cv::split(boxed_, planes_);
        for (int c = 0; c < 3; ++c) {
            cv::Mat target(side, side, CV_32F, out + c * plane);
            planes_[c].convertTo(target, CV_32F, 1 / (255.0 * camera::channel_deviation[c]),
                                 -camera::channel_mean[c] / camera::channel_deviation[c]);
        }
    }

private:
    cv::Mat rgb_;
    cv::Mat boxed_{side, side, CV_8UC3, cv::Scalar::all(camera::bar_grey)};
    cv::Mat planes_[3];
};

}  // namespace

int main() {
    cv::setNumThreads(0);
    const bench::buffer<std::uint8_t> bytes(std::size_t{frame_height} * 3 / 2 * pitch, 1, 16, 236);
    const bench::buffer<> ours(3 * plane);
    const bench::buffer<> theirs(3 * plane);

    const camera::nv12_frame frame{bytes.data, frame_height, frame_width, pitch};
    const kiln::view out(ours.data, kiln::shape(3_c, side, side));
    const double kiln_us = bench::min_microseconds(
        [&] { camera::preprocess.into(out)(frame.luma(), frame.chroma(), side, side); });
    opencv_steps steps;
    const double opencv_us = bench::min_microseconds([&] { steps(bytes.data, theirs.data); });

    bench::report("camera", "kiln", kiln_us, bench::checksum(ours));
    bench::report("camera", "opencv", opencv_us, bench::checksum(theirs));

    // OpenCV rounds to bytes twice, and its colour matrix has three decimals.
    constexpr float two_levels = 2 / (255 * 0.224F);
    const bool agree = std::equal(ours.data, ours.data + ours.size, theirs.data,
                                  [](float a, float b) { return std::abs(a - b) <= two_levels; });
    if (!agree) std::fputs("kiln and OpenCV disagree\n", stderr);
    return agree ? 0 : 1;
}
