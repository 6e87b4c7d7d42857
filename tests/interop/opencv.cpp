#include "kiln/interop/opencv.hpp"

#include "interop/checks.hpp"

using namespace kiln::literals;

TEST_CASE("a matrix with a pitch, or a region of one, gives a view") {
    cv::Mat image(8, 10, CV_8UC3, cv::Scalar(1, 2, 3));
    float buffer[40] = {};
    cv::Mat grey(4, 7, CV_32F, buffer, 10 * sizeof(float));
    // [from]
    auto plane = kiln::from_opencv<float>(grey);                              // (rows, columns)
    auto region = kiln::from_opencv<cv::Vec3b>(image(cv::Rect(2, 1, 5, 4)));  // (4, 5, 3_c)
    auto any_channels = kiln::from_opencv<const std::uint8_t, 3>(image);      // (rows, columns, channels)
    // [/from]
    CHECK(plane.shape() == kiln::shape(4, 7));
    CHECK(&plane(3, 6) == &buffer[36]);
    static_assert(std::is_same_v<decltype(region.shape()), decltype(kiln::shape(4, 5, 3_c))>);
    CHECK(region.shape() == kiln::shape(4, 5, 3));
    CHECK(&region(3, 4, 2) == &image.at<cv::Vec3b>(4, 6)[2]);
    CHECK(&any_channels(7, 9, 1) == &image.at<cv::Vec3b>(7, 9)[1]);
    CHECK(kiln::from_opencv<float, 3>(grey).shape() == kiln::shape(4, 7, 1));
    CHECK(&kiln::from_opencv<float>(grey.diag())(2, 0) == &buffer[22]);
    CHECK(kiln::from_opencv<float>(cv::Mat(2, 2, CV_32F, buffer)).data() == buffer);

    static_assert(!checks::is_read_only<decltype(region)> && checks::is_read_only<decltype(any_channels)>);
    static_assert(checks::is_read_only<decltype(kiln::from_opencv<cv::Vec3b>(std::as_const(image)))>);

    cv::Mat volume(std::vector{2, 3, 4}, CV_16SC2);
    CHECK(&kiln::from_opencv<cv::Vec2s, 4>(volume)(1, 2, 3, 1) == &volume.at<cv::Vec2s>(1, 2, 3)[1]);
    cv::Mat halves;
    cv::Mat(2, 2, CV_32F, cv::Scalar(1.5)).convertTo(halves, CV_16F);
    CHECK(float{kiln::from_opencv<kiln::f16>(halves)(1, 1)} == 1.5F);
    cv::Mat_<double> typed(3, 2);
    CHECK(&kiln::from_opencv<double>(typed)(2, 1) == &typed(2, 1));
}

TEST_CASE("a matrix made from a vector has OpenCV's rows and columns") {
    std::vector<float> numbers{1, 2, 3};
    std::vector<cv::Vec2f> points(3);
    cv::Mat line(numbers), pairs(points);
    const auto cell = [&line](kiln::index y, kiln::index x) -> auto& {
        return line.at<float>(static_cast<int>(y), static_cast<int>(x));
    };
    CHECK(kiln::from_opencv<float>(line).shape() == kiln::shape(line.rows, line.cols));
    CHECK(checks::same_cells(kiln::from_opencv<float>(line), cell, line.rows, line.cols));
    CHECK(kiln::from_opencv<float, 3>(pairs).shape() == kiln::shape(pairs.rows, pairs.cols, 2));
    CHECK(&kiln::from_opencv<cv::Vec2f>(pairs)(pairs.rows - 1, pairs.cols - 1, 1) == &points[2][1]);
    CHECK_FAILS(kiln::from_opencv<float>(pairs), "has rank 3, not 2");
#if CV_VERSION_MAJOR >= 5
    CHECK(kiln::from_opencv<float>(line).shape() == kiln::shape(1, 3));
    CHECK(&kiln::from_opencv<float, 1>(line)(2) == &numbers[2]);
    CHECK(&kiln::from_opencv<cv::Vec2f, 2>(pairs)(2, 1) == &points[2][1]);
#else
    CHECK_FAILS((kiln::from_opencv<float, 1>(line)), "has rank 2, not 1");
#endif
}

#if CV_VERSION_MAJOR >= 5
TEST_CASE("OpenCV 5's scalars and depths") {
    cv::Mat scalar(0, nullptr, CV_32F, cv::Scalar(7));
    CHECK(kiln::from_opencv<float, 0>(scalar)() == 7);
    CHECK(kiln::from_opencv<float>(scalar).shape() == kiln::shape(scalar.rows, scalar.cols));
    CHECK(kiln::from_opencv<float>(scalar)(0, 0) == 7);

    const auto crosses = []<class T>(T expected, int depth) {
        cv::Mat mat;
        cv::Mat(2, 3, CV_32F, cv::Scalar(5)).convertTo(mat, depth);
        const auto v = kiln::from_opencv<T>(mat);
        return v(1, 2) == expected && kiln::to_opencv(v).type() == depth;
    };
    CHECK(crosses(true, CV_Bool));
    CHECK(crosses(std::uint32_t{5}, CV_32U));
    CHECK(crosses(std::uint64_t{5}, CV_64U));
    CHECK(crosses(std::int64_t{5}, CV_64S));
    CHECK(crosses(kiln::bf16(5.0F), CV_16BF));
}
#endif

TEST_CASE("the wrong matrix is an error") {
    cv::Mat image(8, 10, CV_8UC3), nothing;
    CHECK_FAILS(kiln::from_opencv<cv::Vec3f>(image), "the matrix holds CV_8UC3, not CV_32FC3");
    CHECK_FAILS(kiln::from_opencv<cv::Vec4b>(image), "the matrix holds CV_8UC3, not CV_8UC4");
    CHECK_FAILS(kiln::from_opencv<std::uint8_t>(image), "matrix of CV_8UC3 has rank 3, not 2");
    CHECK_FAILS(kiln::from_opencv<float>(nothing), "the matrix is empty");
    CHECK_FAILS(kiln::from_opencv<cv::Vec3b>(image.clone()), "would outlive this temporary");
}

TEST_CASE("a view gives a matrix") {
    auto t = checks::counting<float>(6, 8, 3_c);
    auto out = kiln::zeros<float>(kiln::shape(6, 4, 3_c));
    // [to]
    cv::Mat left = kiln::to_opencv(kiln::slice(t, 1, 0, 4));  // CV_32FC3, with a pitch
    cv::flip(left, kiln::to_opencv(out), 0);
    // [/to]
    CHECK(left.type() == CV_32FC3);
    CHECK(&left.at<cv::Vec3f>(5, 3)[2] == &t(5, 3, 2));
    CHECK(out(0, 3, 2) == t(5, 3, 2));

    const kiln::tensor_of<std::int16_t, 2> constant{{1, 2}, {3, 4}};
    CHECK(cv::sum(kiln::to_opencv(constant))[0] == 10);
    static_assert(!std::is_convertible_v<decltype(kiln::to_opencv(constant)), cv::Mat>);
    static_assert(!std::is_convertible_v<decltype(kiln::to_opencv(constant)), cv::OutputArray>);

    CHECK(cv::sum(kiln::to_opencv(kiln::expand_dims(kiln::select(constant, 0, 1), 0)))[0] == 7);
    CHECK(kiln::to_opencv(kiln::slice(t, 0, 0, 0)).empty());
    CHECK_FAILS(kiln::to_opencv(kiln::select(t, 2, 0)),
                "shape (6, 8) with strides (24, 3) does not have dense");
    CHECK_FAILS(kiln::to_opencv(kiln::flip(t, 0)), "does not have dense, ascending rows");
    CHECK_FAILS(kiln::to_opencv(kiln::view(t.data(), kiln::shape(1, 1, CV_CN_MAX + 1))), " channels, and");
    CHECK_FAILS(kiln::to_opencv(kiln::view(t.data(), kiln::shape(1LL << 31, 0))), "32-bit sizes");
}
