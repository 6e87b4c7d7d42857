// A Python module with one kernel. Arrays cross in both directions with no copy.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <kiln/kiln.hpp>
#include <memory>

namespace nb = nanobind;

namespace {

constexpr kiln::kernel row_softmax{[](kiln::value x) { return softmax(x, -1); }};

// [binding]
template <class T>
using matrix = nb::ndarray<nb::numpy, T, nb::ndim<2>, nb::device::cpu>;

template <class T>
kiln::view_of<T, 2> view(const matrix<T>& a) {
    return {a.data(), kiln::shape(a.shape(0), a.shape(1)), kiln::strides(a.stride(0), a.stride(1))};
}

void softmax_into(const matrix<const float>& x, const matrix<float>& out) {
    const nb::gil_scoped_release other_threads_may_run;
    row_softmax.into(view(out))(view(x));
}
// [/binding]

/// The array that Python gets keeps the kernel's tensor alive.
matrix<float> softmax(const matrix<const float>& x) {
    using tensor = kiln::tensor_of<float, 2>;
    std::unique_ptr<tensor> result;
    {
        const nb::gil_scoped_release other_threads_may_run;
        result = std::make_unique<tensor>(row_softmax(view(x)));
    }
    const nb::capsule owner(result.get(), [](void* p) noexcept { delete static_cast<tensor*>(p); });
    return {result.release()->data(), {x.shape(0), x.shape(1)}, owner};
}

}  // namespace

// A kiln::error becomes a RuntimeError. noconvert makes the wrong dtype a TypeError, instead of a hidden
// copy.
NB_MODULE(kernels, module) {
    module.def("softmax", softmax, nb::arg("x").noconvert());
    module.def("softmax_into", softmax_into, nb::arg("x").noconvert(), nb::arg("out").noconvert());
}
