// OpenCV. Every Mat, temporaries included, is allocated before the timing or comes from a warm heap.
#include <opencv2/core.hpp>
#include <opencv2/imgproc.hpp>

#include "../harness.hpp"
#include "../workloads.hpp"

namespace {

using namespace bench;

template <class T>
cv::Mat wrap(T* data, int rows, int cols) {
    return cv::Mat(rows, cols, cv::traits::Type<T>::value, data);
}

constexpr auto preprocess = [](auto& w) {
    return [&w, planes = std::vector<cv::Mat>()]() mutable {
        cv::split(cv::Mat(w.h, w.w, CV_8UC3, w.x.data), planes);
        for (int c = 0; c < 3; ++c)
            planes[c].convertTo(wrap(w.out + c * w.h * w.w, w.h, w.w), CV_32F, w.gain(c), w.offset(c));
    };
};

constexpr auto separable = []<class W>(W& w) {
    const cv::Mat x = wrap(w.x.data, w.h, w.w), out = wrap(w.out.data, w.h, w.w);
    const cv::Mat taps = wrap(const_cast<float*>(W::taps), 2 * W::radius + 1, 1);
    cv::sepFilter2D(x, out, CV_32F, taps, taps, {-1, -1}, 0, cv::BORDER_REPLICATE);
    if (W::sharpens) cv::addWeighted(x, 2, out, -1, 0, out);
};

constexpr auto harris = [](auto& w) {
    cv::cornerHarris(wrap(w.x.data, w.h, w.w), wrap(w.out.data, w.h, w.w), 3, 3, w.k, cv::BORDER_REPLICATE);
};

constexpr auto transpose = [](auto& w) {
    for (int b = 0; b < w.batch; ++b) {
        const int start = b * w.rows * w.cols;
        cv::transpose(wrap(w.x + start, w.rows, w.cols), wrap(w.out + start, w.cols, w.rows));
    }
};

template <class S>
void run_all() {
    run_prepared<workload::preprocess<S>>("", preprocess);
    run<workload::blur<S>>("", separable);
    run<workload::harris<S>>("", harris);
    run<workload::unsharp<S>>("", separable);
    run<workload::transpose<S>>("", transpose);
    run<workload::to_nhwc<S>>("", transpose);
}

}  // namespace

int main() {
    cv::setNumThreads(1);
    note("version", cv::getVersionString());
    run_all<standard>();
    run_all<odd>();
    run_all<cached>();
    run<workload::transpose<of_u8>>("", transpose);
}
