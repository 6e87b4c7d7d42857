// Calls that must not compile. refusals.py expects each of the messages.
// The good twins are in the tests of each header.
#if defined(KILN_HAS_MDSPAN)
#include "kiln/interop/mdspan.hpp"
void mdspan_refusals() {
    // expect: to_mdspan takes a view, or a tensor that has a name
    kiln::to_mdspan(kiln::zeros<int>(kiln::shape(2)));
}
#endif

#if defined(KILN_HAS_EIGEN)
#include "kiln/interop/eigen.hpp"
void eigen_refusals(Eigen::MatrixXf& m, kiln::view_of<float, 3> cube) {
    // expect: from_eigen: the view would outlive this temporary
    kiln::from_eigen(Eigen::MatrixXf(2, 2));
    // expect: from_eigen: the view would outlive this temporary
    kiln::from_eigen(Eigen::Ref<const Eigen::MatrixXf>(m + m));
    // expect: from_eigen: this expression has no memory
    kiln::from_eigen(m + m);
    // expect: from_eigen: Eigen may misreport this expression's strides
    kiln::from_eigen(m.diagonal().reshaped(2, 2));
    // expect: from_eigen: Eigen may misreport this expression's strides
    kiln::from_eigen(m.diagonal().reshaped(2, 2).transpose().row(1));
    // expect: from_eigen: Eigen may misreport this expression's strides
    kiln::from_eigen(Eigen::Map<Eigen::MatrixXf, 0, Eigen::Stride<10, 2>>(m.data(), 3, 3).diagonal());
    // expect: from_eigen: Eigen may misreport this expression's strides
    kiln::from_eigen(m(1, Eigen::seq(1, 5, 2)));
    // expect: kiln: an argument is a view
    kiln::kernel([](kiln::value x) { return -x; })(m.row(1));
    // expect: an operand is a view
    kiln::window_loop(kiln::window_of(kiln::shape(2)), [](auto, float) {}, m.diagonal());
    kiln::window_loop(kiln::window_of(kiln::shape(2)), [](auto, float) {}, m.col(1));
    // expect: to_eigen: the rank must be 1 or 2
    kiln::to_eigen(cube);
    // expect: to_eigen takes a view, or a tensor that has a name
    kiln::to_eigen(kiln::zeros<int>(kiln::shape(2)));
}
#endif

#if defined(KILN_HAS_OPENCV)
#include "kiln/interop/opencv.hpp"
void opencv_refusals(cv::Mat& m, kiln::view_of<float, 4> batch) {
    // expect: from_opencv takes a cv::Mat
    kiln::from_opencv<float>(m + m);
    // expect: to_opencv: the rank must be 2, or 3
    kiln::to_opencv(batch);
    // expect: to_opencv takes a view, or a tensor that has a name
    kiln::to_opencv(kiln::zeros<int>(kiln::shape(2, 2)));
}
#endif

#if defined(KILN_HAS_OPENCV_4)
void opencv_4_refusals(cv::Mat& m) {
    // expect: cv::Mat has no such element type
    kiln::from_opencv<std::int64_t>(m);
}
#endif

#if defined(KILN_HAS_DLPACK)
#include "kiln/interop/dlpack.hpp"
void dlpack_refusals(kiln::view_of<const float, 1> constant) {
    // expect: const elements need to_dlpack<DLManagedTensorVersioned>
    kiln::to_dlpack(constant);
}
#endif
