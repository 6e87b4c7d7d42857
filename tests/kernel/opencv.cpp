// Blur and resize on real photographs, against OpenCV.
#include <fstream>
#include <opencv2/core.hpp>
#include <opencv2/imgproc.hpp>

#include "kernel/harness.hpp"

namespace {

using kiln::value;

constexpr value gaussian(const value& x, const kiln::border& outside) {
    return correlate(correlate(x, {1, 4, 6, 4, 1}, 1, outside), {1, 4, 6, 4, 1}, 0, outside) / 256.0F;
}

constexpr kiln::kernel blurs{[](value x) {
    return std::tuple{gaussian(x, kiln::border::edge), gaussian(x, kiln::border::reflect),
                      gaussian(x, kiln::border::symmetric), gaussian(x, kiln::border::zero)};
}};

constexpr kiln::kernel resizes{[](value x, kiln::size h, kiln::size w) {
    return std::tuple{resize(x, {h, w}, {0, 1}, kiln::interp::bilinear),
                      kiln::cast<float>(resize(x, {h, w}, {0, 1}, kiln::interp::nearest))};
}};

/// A binary PNM file with no comments.
cv::Mat read_photo(const char* name) {
    std::ifstream file(std::string(KILN_SHARED_DIR "/data/photos/") + name, std::ios::binary);
    std::string magic;
    int width = 0, height = 0, white = 0;
    REQUIRE((file >> magic >> width >> height >> white).ignore());
    cv::Mat photo(height, width, magic == "P6" ? CV_8UC3 : CV_8UC1);
    REQUIRE(file.read(photo.ptr<char>(), photo.dataend - photo.datastart));
    return photo;
}

template <class Tensor>
double distance(Tensor& ours, const cv::Mat& theirs) {
    REQUIRE(ours.shape() == kiln::shape(theirs.rows, theirs.cols, theirs.channels()));
    return cv::norm(cv::Mat(theirs.size(), theirs.type(), ours.data()), theirs, cv::NORM_INF);
}

template <class Channels>
void check_photo(const char* name, Channels channels) {
    INFO(name);
    const cv::Mat bytes = read_photo(name);
    cv::Mat floats;
    bytes.convertTo(floats, CV_32F);
    const kiln::view x(bytes.data, kiln::shape(bytes.rows, bytes.cols, channels));

    cv::Mat theirs;
    const auto blurred = [&](int border) {
        cv::GaussianBlur(floats, theirs, {5, 5}, 0, 0, border);
        return theirs;
    };
    auto [edge, reflect, symmetric, zero] = blurs(x);
    CHECK(distance(edge, blurred(cv::BORDER_REPLICATE)) < 1e-4);
    CHECK(distance(reflect, blurred(cv::BORDER_REFLECT_101)) < 1e-4);
    CHECK(distance(symmetric, blurred(cv::BORDER_REFLECT)) < 1e-4);
    CHECK(distance(zero, blurred(cv::BORDER_CONSTANT)) < 1e-4);

    for (const cv::Size size : {cv::Size(224, 224), cv::Size(1001, 77), cv::Size(3, 900)}) {
        auto bilinear = std::get<0>(resizes(x, size.height, size.width));
        cv::resize(floats, theirs, size, 0, 0, cv::INTER_LINEAR);
        CHECK(distance(bilinear, theirs) < 0.02);  // OpenCV holds positions in floats
    }
    // At these scales no centre falls on the line between two pixels, where OpenCV takes the other one.
    auto nearest = std::get<1>(resizes(x, bytes.rows * 2, bytes.cols * 4));
    cv::resize(floats, theirs, {bytes.cols * 4, bytes.rows * 2}, 0, 0, cv::INTER_NEAREST_EXACT);
    CHECK(distance(nearest, theirs) == 0);
}

}  // namespace

TEST_CASE("blur and resize agree with OpenCV") {
    using namespace kiln::literals;
    check_photo("coffee.ppm", 3_c);
    check_photo("camera.pgm", 1);
}
