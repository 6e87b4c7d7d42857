#pragma once

#include <cstddef>
#include <cstring>
#include <iosfwd>
#include <type_traits>
#include <utility>

#include "kiln/tensor/element.hpp"
#include "kiln/tensor/geometry.hpp"
#include "kiln/tensor/nested_list.hpp"
#include "kiln/tensor/print.hpp"
#include "kiln/tensor/shape.hpp"
#include "kiln/tensor/storage.hpp"
#include "kiln/tensor/view.hpp"
#include "kiln/util/opaque.hpp"

namespace kiln {
namespace KILN_DETAIL {

/// A tensor's one friend.
struct tensor_access {
    template <class Tensor>
    static Tensor uninitialised(typename Tensor::shape_type extents) {
        return Tensor(typename Tensor::uninitialised{}, extents);
    }
    template <class Tensor>
    static storage take(Tensor& donor) noexcept {
        donor.shape_ = typename Tensor::shape_type{};
        return std::move(donor.storage_);
    }
};

/// Takes a tensor's memory, and leaves it as a move would.
template <class T, class Shape>
storage take_storage(tensor<T, Shape>&& donor) noexcept {
    return tensor_access::take(donor);
}

/// A tensor over `bytes`, which must be enough for `extents`.
template <class Tensor>
Tensor adopt(storage&& bytes, typename Tensor::shape_type extents) {
    return Tensor(unchecked{}, std::move(bytes), extents);
}

/// Another tensor type whose elements a `tensor<T, Shape>` could hold, if the run-time extents agree.
template <class Source, class T, class Shape>
concept may_hold_as =
    is_tensor<Source> && std::is_same_v<typename std::remove_cvref_t<Source>::value_type, T> &&
    !std::is_same_v<shape_of<Source>, Shape> && std::is_constructible_v<Shape, shape_of<Source>>;

}  // namespace KILN_DETAIL

/// Owns dense, row-major elements on the heap. A copy is deep. A move leaves null data and run-time
/// extents of 0.
template <class T, class Shape>
class tensor : public detail::geometry<Shape, dense> {
    static_assert(kiln::element_type<T> && std::is_same_v<T, std::remove_cv_t<T>>,
                  "kiln::tensor: the element must be a bool, an integer or a float, without const");
    using base = detail::geometry<Shape, dense>;
    using braces = detail::nested_list<T, Shape::rank()>;

public:
    using element_type = T;
    using value_type = T;

    /// Run-time extents are 0, and elements, if that leaves any, are 0.
    KILN_ABI tensor() : tensor(Shape{}) {}

    /// Filled with zeros.
    KILN_ABI explicit tensor(Shape extents) : tensor(uninitialised{}, extents) {
        if (data() != nullptr) std::memset(storage_.data(), 0, bytes());
    }

    /// From nested braces, or from one number at rank 0.
    KILN_ABI explicit(Shape::rank() == 0) tensor(typename braces::type items)
        : tensor(uninitialised{}, Shape::from_array(braces::extents(items))) {
        braces::flatten(items, this->shape_.to_array().data(), data());
    }

    KILN_ABI tensor(detail::unchecked, detail::storage&& memory, Shape extents) noexcept
        : base(extents, {}), storage_(std::move(memory)) {}

    KILN_ABI tensor(const tensor& other) : base(other) {
        if (other.data() == nullptr) return;
        storage_ = detail::storage(static_cast<index>(bytes()));
        std::memcpy(storage_.data(), detail::with_unknown_contents(other.data()), bytes());
    }
    KILN_ABI tensor(tensor&& other) noexcept
        : base(other), storage_(detail::take_storage(std::move(other))) {}

    /// From a tensor with other constants in its shape. Gaining a constant is explicit, and checked.
    template <detail::may_hold_as<T, Shape> Source>
    KILN_ABI explicit(!std::is_convertible_v<detail::shape_of<Source>, Shape>) tensor(Source&& other)
        : base(Shape(other.shape()), {}),
          storage_(detail::take_storage(std::remove_cvref_t<Source>(std::forward<Source>(other)))) {}

    KILN_ABI ~tensor() = default;

    KILN_ABI tensor& operator=(tensor other) noexcept {
        this->shape_ = other.shape_;
        storage_ = std::move(other.storage_);
        return *this;
    }
    template <detail::may_hold_as<T, Shape> Source>
    KILN_ABI tensor& operator=(Source&& other) {
        return *this = tensor(std::forward<Source>(other));
    }

    KILN_ABI T* data() { return reinterpret_cast<T*>(storage_.data()); }
    KILN_ABI const T* data() const { return reinterpret_cast<const T*>(storage_.data()); }

    /// The element at one index for each axis. The indices are not checked.
    template <detail::integer_like... At>
    KILN_ABI T& operator()(At... at) {
        return data()[this->offset(at...)];
    }
    template <detail::integer_like... At>
    KILN_ABI const T& operator()(At... at) const {
        return data()[this->offset(at...)];
    }

    /// The same, but an index outside the shape is an error.
    template <detail::integer_like... At>
    KILN_ABI T& at(At... at) {
        return view(*this).at(at...);
    }
    template <detail::integer_like... At>
    KILN_ABI const T& at(At... at) const {
        return view(*this).at(at...);
    }

    template <class Char, class Traits>
    KILN_ABI friend std::basic_ostream<Char, Traits>& operator<<(std::basic_ostream<Char, Traits>& out,
                                                                 const tensor& t) {
        return out << view(t);
    }

private:
    struct uninitialised {};

    KILN_ABI tensor(uninitialised, Shape extents) : base(extents, {}) {
        this->check("tensor", sizeof(T));
        storage_ = detail::storage(static_cast<index>(bytes()));
    }

    KILN_ABI std::size_t bytes() const { return static_cast<std::size_t>(this->size()) * sizeof(T); }

    friend struct detail::tensor_access;

    detail::storage storage_;
};

/// A tensor with run-time extents. Any tensor of that element and rank converts to it.
template <class T, int Rank>
using tensor_of = tensor<T, detail::dynamic_shape<Rank>>;

/// A new tensor whose elements are not initialised.
template <element_type T, class... Es>
KILN_ABI tensor<T, shape<Es...>> empty(shape<Es...> extents) {
    return detail::tensor_access::uninitialised<tensor<T, shape<Es...>>>(extents);
}

template <element_type T, class... Es>
KILN_ABI tensor<T, shape<Es...>> zeros(shape<Es...> extents) {
    return tensor<T, shape<Es...>>(extents);
}

template <element_type T, class... Es>
KILN_ABI tensor<T, shape<Es...>> full(shape<Es...> extents, T fill) {
    auto result = kiln::empty<T>(extents);
    T* const data = result.data();
    for (index i = 0, count = result.size(); i < count; ++i) data[i] = fill;
    return result;
}

}  // namespace kiln
