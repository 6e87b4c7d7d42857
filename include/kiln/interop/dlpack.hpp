// Views to and from DLPack, the tensor description that NumPy, PyTorch and JAX exchange.
#pragma once

#include <dlpack/dlpack.h>

#include <cstdint>
#include <memory>

#include "kiln/interop/detail/foreign.hpp"

namespace kiln {
namespace KILN_DETAIL {

/// For each `number_type::family`. The 6 is `kDLBool`, which older headers lack.
inline constexpr std::uint8_t dlpack_codes[] = {6, kDLInt, kDLUInt, kDLFloat, kDLBfloat, kDLComplex};

inline std::string dlpack_name(DLDataType type) {
    std::string name = "type code " + std::to_string(type.code);
    for (int kind = 0; kind <= number_type::complex; ++kind) {
        if (dlpack_codes[kind] == type.code) name = number_type{number_type::family(kind), type.bits}.name();
    }
    return type.lanes == 1 ? name : name + " x " + std::to_string(type.lanes);
}

inline void check_dlpack(const DLTensor& tensor, number_type wanted, int rank) {
    // Read as a number, because a newer producer may name a device that this header's enum lacks.
    const auto device = __builtin_bit_cast(std::int32_t, tensor.device.device_type);
    if (device != kDLCPU && device != kDLCUDAHost && device != kDLROCMHost) {
        fail("from_dlpack: the tensor is on device type ", device, device == kDLCUDA ? " (CUDA)" : "",
             ", not in host memory");
    }
    const DLDataType type = tensor.dtype;
    if (type.code != dlpack_codes[wanted.kind] || type.bits != wanted.bits || type.lanes != 1) {
        fail("from_dlpack: the tensor holds ", dlpack_name(type).c_str(), ", not ", wanted.name().c_str());
    }
    if (tensor.ndim != rank) fail("from_dlpack: the tensor has rank ", tensor.ndim, ", not ", rank);
    if (rank > 0 && tensor.shape == nullptr) fail("from_dlpack: the tensor has a null shape");
    if ((reinterpret_cast<std::uintptr_t>(tensor.data) + tensor.byte_offset) % (wanted.bits / 8) != 0) {
        fail("from_dlpack: the data is not aligned for ", wanted.name().c_str());
    }
}

template <class Managed>
concept dlpack_versioned = requires(Managed managed) { managed.flags; };

struct dlpack_deleter {
    template <class Managed>
    void operator()(Managed* managed) const {
        if (managed->deleter != nullptr) managed->deleter(managed);
    }
};

/// One allocation for all that a managed tensor points to. `Holder` is a view, or a tensor that it owns.
template <class Managed, class Holder>
struct dlpack_export {
    Holder holder;
    Managed managed{};
    std::int64_t extents[Holder::rank() + 1]{};
    std::int64_t steps[Holder::rank() + 1]{};
};

}  // namespace KILN_DETAIL

/// Calls the tensor's deleter, unless `release()` has passed that duty to a consumer.
template <class Managed = DLManagedTensor>
using dlpack_ptr = std::unique_ptr<Managed, detail::dlpack_deleter>;

/// A view of the same elements. It borrows them, and calls no deleter.
template <element_type T, int Rank>
KILN_ABI view_of<T, Rank> from_dlpack(const DLTensor& tensor) {
    detail::check_dlpack(tensor, detail::number_type_of<T>, Rank);
    auto* const bytes = static_cast<std::byte*>(tensor.data);
    T* const first = bytes == nullptr ? nullptr : reinterpret_cast<T*>(bytes + tensor.byte_offset);
    std::array<index, Rank> extents{}, steps{};
    for (int axis = 0; axis < Rank; ++axis) extents[axis] = tensor.shape[axis];
    if (tensor.strides == nullptr) return view(first, detail::dynamic_shape<Rank>::from_array(extents));
    for (int axis = 0; axis < Rank; ++axis) steps[axis] = tensor.strides[axis];
    return detail::strided_view<detail::dynamic_shape<Rank>>(first, extents, steps);
}

template <element_type T, int Rank>
KILN_ABI view_of<T, Rank> from_dlpack(const DLManagedTensor& managed) {
    return from_dlpack<T, Rank>(managed.dl_tensor);
}

#if defined(DLPACK_MAJOR_VERSION)
template <element_type T, int Rank>
KILN_ABI view_of<T, Rank> from_dlpack(const DLManagedTensorVersioned& managed) {
    if (managed.version.major != DLPACK_MAJOR_VERSION) {
        detail::fail("from_dlpack: the tensor has version ", managed.version.major, ", not ",
                     DLPACK_MAJOR_VERSION);
    }
    if (!std::is_const_v<T> && (managed.flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0) {
        detail::fail("from_dlpack: the tensor is read-only; ask for const elements");
    }
    return from_dlpack<T, Rank>(managed.dl_tensor);
}
#endif

/// Describes the same elements. A temporary or moved tensor is taken over, and freed by the deleter;
/// anything else is borrowed. Only a `DLManagedTensorVersioned` can mark elements as constant.
template <class Managed = DLManagedTensor, class Source>
KILN_ABI dlpack_ptr<Managed> to_dlpack(Source&& source) {
    static_assert(detail::is_view<Source> || detail::is_tensor<Source>,
                  "kiln: to_dlpack takes a view or a tensor");
    constexpr bool is_const = std::is_const_v<detail::pointee_of<Source>>;
    static_assert(!is_const || detail::dlpack_versioned<Managed>,
                  "kiln: to_dlpack: const elements need to_dlpack<DLManagedTensorVersioned>");
    static_assert(!is_const || detail::viewable<Source>, "kiln: to_dlpack cannot take over a const tensor");
    using holder =
        std::conditional_t<detail::viewable<Source>, decltype(view(source)), std::remove_cvref_t<Source>>;
    using exported = detail::dlpack_export<Managed, holder>;
    using number = typename holder::value_type;

    auto* const owner = new exported{holder(std::forward<Source>(source))};
    Managed& managed = owner->managed;
    managed.manager_ctx = owner;
    managed.deleter = [](Managed* self) { delete static_cast<exported*>(self->manager_ctx); };
    dlpack_ptr<Managed> result(&managed);
#if defined(DLPACK_MAJOR_VERSION)
    if constexpr (detail::dlpack_versioned<Managed>) {
        managed.version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION};
        managed.flags = is_const ? DLPACK_FLAG_BITMASK_READ_ONLY : 0;
    }
#endif
    const view v(owner->holder);
    const auto steps = detail::tidy_strides(v);
    for (int axis = 0; axis < v.rank(); ++axis) {
        owner->extents[axis] = v.extent(axis);
        owner->steps[axis] = steps[axis];
    }
    constexpr detail::number_type type = detail::number_type_of<number>;
    managed.dl_tensor = {.data = const_cast<number*>(v.data()),
                         .device = {kDLCPU, 0},
                         .ndim = v.rank(),
                         .dtype = {detail::dlpack_codes[type.kind], type.bits, 1},
                         .shape = owner->extents,
                         .strides = owner->steps,
                         .byte_offset = 0};
    return result;
}

}  // namespace kiln
