#include "kiln/interop/dlpack.hpp"

#include "interop/checks.hpp"

namespace {

struct producer {
    float data[30] = {};
    std::int64_t shape[2] = {3, 4};
    DLTensor tensor{data, {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, shape, nullptr, 0};

    auto view() const { return kiln::from_dlpack<float, 2>(tensor); }
    auto changed(auto change) const {
        DLTensor other = tensor;
        change(other);
        return kiln::from_dlpack<float, 2>(other);
    }
};

}  // namespace

TEST_CASE("a DLTensor gives a view") {
    producer p;
    CHECK(p.view().shape() == kiln::shape(3, 4));
    CHECK(&p.view()(2, 1) == &p.data[9]);

    std::int64_t strides[2] = {-10, 2};
    p.tensor.strides = strides;
    p.tensor.byte_offset = 21 * sizeof(float);
    CHECK(&p.view()(2, 3) == &p.data[7]);

    p.tensor.device.device_type = kDLCUDAHost;
    p.tensor.ndim = 0;
    p.tensor.shape = p.tensor.strides = nullptr;
    CHECK(&kiln::from_dlpack<const float, 0>(p.tensor)() == &p.data[21]);
}

TEST_CASE("f16 and bf16 have their own codes") {
    const auto half = kiln::to_dlpack(kiln::tensor_of<kiln::f16, 1>{1.5F});
    const auto brain = kiln::to_dlpack(kiln::tensor_of<kiln::bf16, 1>{2.5F});
    CHECK((half->dl_tensor.dtype.code == kDLFloat && brain->dl_tensor.dtype.code == kDLBfloat));
    CHECK(float{kiln::from_dlpack<kiln::bf16, 1>(brain->dl_tensor)(0)} == 2.5F);
    CHECK_FAILS((kiln::from_dlpack<kiln::bf16, 1>(half->dl_tensor)), "holds float16, not bfloat16");
}

TEST_CASE("the wrong DLTensor is an error") {
    producer p;
    CHECK_FAILS((kiln::from_dlpack<int, 2>(p.tensor)), "the tensor holds float32, not int32");
    CHECK_FAILS((kiln::from_dlpack<float, 3>(p.tensor)), "the tensor has rank 2, not 3");
    CHECK_FAILS(p.changed([](DLTensor& t) { t.device.device_type = kDLCUDA; }), "device type 2 (CUDA)");
    CHECK_FAILS(p.changed([](DLTensor& t) { t.dtype.lanes = 4; }), "holds float32 x 4");
    CHECK_FAILS(p.changed([](DLTensor& t) { t.dtype.code = 99; }), "holds type code 99");
    CHECK_FAILS(p.changed([](DLTensor& t) { t.byte_offset = 2; }), "not aligned");
    CHECK_FAILS(p.changed([](DLTensor& t) { t.shape = nullptr; }), "null shape");
    CHECK_FAILS(p.changed([](DLTensor& t) { t.data = nullptr; }), "null data");
    p.shape[0] = -3;
    CHECK_FAILS(p.view(), "negative extent");
}

TEST_CASE("a view is lent, and a moved tensor is given") {
    auto t = checks::counting<double>(4, 6);
    const double* const data = t.data();
    // [both-ways]
    kiln::dlpack_ptr<> lent = kiln::to_dlpack(kiln::transpose(t));
    kiln::view_of<double, 2> again = kiln::from_dlpack<double, 2>(*lent);
    DLManagedTensor* given = kiln::to_dlpack(std::move(t)).release();  // its deleter frees the tensor
    // [/both-ways]
    CHECK(&again(5, 1) == data + 11);
    CHECK((lent->dl_tensor.strides[0] == 1 && lent->dl_tensor.strides[1] == 6));
    CHECK(given->dl_tensor.data == data);
    CHECK((given->dl_tensor.dtype.code == kDLFloat && given->dl_tensor.dtype.bits == 64));
    CHECK(data[23] == 23);
    given->deleter(given);

    auto flag = kiln::zeros<bool>(kiln::shape());
    CHECK(&kiln::from_dlpack<bool, 0>(*kiln::to_dlpack(flag))() == flag.data());
}

#if defined(DLPACK_MAJOR_VERSION)
TEST_CASE("a versioned tensor carries constness") {
    const auto t = checks::counting<int>(5);
    const auto lent = kiln::to_dlpack<DLManagedTensorVersioned>(t);
    CHECK(lent->flags == DLPACK_FLAG_BITMASK_READ_ONLY);
    CHECK(kiln::from_dlpack<const int, 1>(*lent).data() == t.data());
    CHECK_FAILS((kiln::from_dlpack<int, 1>(*lent)), "read-only");
    ++lent->version.major;
    CHECK_FAILS((kiln::from_dlpack<const int, 1>(*lent)), "has version 2, not 1");
}
#endif
