// Four of OpenCV's everyday functions on 1024 x 1024. They have no plain loop.
#include "job.hpp"

using kiln::border;
constexpr kiln::kernel integral{[](value x) { return kiln::cast<int>(cumsum(cumsum(x, 1), 0)); }};
constexpr kiln::kernel enlarge{[](value x) {
    for (const int axis : {1, 0}) {
        const value twice = repeat(x, 2, axis);
        x = correlate(where((iota(twice, axis) & 1) == 0, twice, 0), {1, 4, 6, 4, 1}, axis, border::reflect);
    }
    return x / 64;
}};
constexpr kiln::kernel erode{[](value x, kiln::size k) {
    for (const int axis : {1, 0}) x = amin(windows(pad(x, axis, k / 2, k / 2, border::edge), axis, k), -1);
    return x;
}};
constexpr kiln::kernel filter{[](value x, value w) {
    return select(conv2d(expand_dims(x, 2), expand_dims(w, {2, 3}), {.pad = {3, 3}}), 2, 0);
}};

int main() {
#ifdef WITH_OPENCV
    const int n = 1024;
    std::vector<u8> bytes = picture(n, n), eroded(n * n);
    floats x(bytes.begin(), bytes.end()), ours(n * n), taps = noise(49, 0, .04F, 1);
    std::vector<int> sums(n * n);
    const auto square = [](auto& elements, int side) { return shaped(elements, side, side); };
    const cv::Mat byte_image(n, n, CV_8U, bytes.data()), float_image(n, n, CV_32F, x.data());
    cv::Mat theirs;
    const auto float_difference = [&] { return max_diff(ours.data(), theirs.ptr<float>(), n * n); };
    EXPLAIN(integral, square(bytes, n));
    EXPLAIN(enlarge, square(x, n / 2));
    EXPLAIN(erode, square(bytes, n), 15);
    EXPLAIN(filter, square(x, n), square(taps, 7));
    race("integral", 0, [&] { integral.into(square(sums, n))(square(bytes, n)); },
         {{"OpenCV", [&] { cv::integral(byte_image, theirs, CV_32S); },
           [&] {
               return cv::norm(theirs(cv::Rect(1, 1, n, n)), cv::Mat(n, n, CV_32S, sums.data()),
                               cv::NORM_INF);
           }}});
    race("pyrUp", 1e-3, [&] { enlarge.into(square(ours, n))(square(x, n / 2)); },
         {{"OpenCV", [&] { cv::pyrUp(cv::Mat(n / 2, n / 2, CV_32F, x.data()), theirs); }, float_difference}});
    race("erode 15x15", 0, [&] { erode.into(square(eroded, n))(square(bytes, n), 15); },
         {{"OpenCV", [&] { cv::erode(byte_image, theirs, cv::Mat::ones(15, 15, CV_8U)); },
           [&] { return max_diff(eroded.data(), theirs.ptr<u8>(), n * n); }}});
    race("filter2D 7x7", 1e-3, [&] { filter.into(square(ours, n))(square(x, n), square(taps, 7)); },
         {{"OpenCV",
           [&] {
               cv::filter2D(float_image, theirs, -1, cv::Mat(7, 7, CV_32F, taps.data()), {-1, -1}, 0,
                            cv::BORDER_CONSTANT);
           },
           float_difference}});
#else
    std::cerr << "opencv_filters: skipped, since OpenCV is absent\n";
#endif
    return failures;
}
