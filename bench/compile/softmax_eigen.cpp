#include <unsupported/Eigen/CXX11/Tensor>

void softmax(const float* in, float* out, long rows, long columns) {
    using matrix = Eigen::Tensor<float, 2, Eigen::RowMajor>;
    const Eigen::TensorMap<const matrix> x(in, rows, columns);
    Eigen::TensorMap<matrix> y(out, rows, columns);
    const Eigen::array<long, 1> along{1};
    const Eigen::array<long, 2> column{rows, 1}, across{1, columns};
    // Without `eval`, each element would compute its row's reduction again.
    y = (x - x.maximum(along).eval().reshape(column).broadcast(across)).exp();
    y = y / y.sum(along).eval().reshape(column).broadcast(across);
}
