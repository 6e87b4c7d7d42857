#pragma once

#include <iosfwd>
#include <type_traits>

#include "kiln/tensor/compound.hpp"
#include "kiln/tensor/element.hpp"
#include "kiln/tensor/geometry.hpp"
#include "kiln/tensor/print.hpp"
#include "kiln/tensor/shape.hpp"
#include "kiln/util/error.hpp"

namespace kiln {

template <class T, class Shape, class Strides = dense>
class view;
template <class T, class Shape>
class tensor;

namespace KILN_DETAIL {

template <class T>
inline constexpr bool names_view = false;
template <class T, class Shape, class Strides>
inline constexpr bool names_view<view<T, Shape, Strides>> = true;
template <class T>
inline constexpr bool names_tensor = false;
template <class T, class Shape>
inline constexpr bool names_tensor<tensor<T, Shape>> = true;

/// These two ignore const and references.
template <class T>
concept is_view = names_view<std::remove_cvref_t<T>>;
template <class T>
concept is_tensor = names_tensor<std::remove_cvref_t<T>>;

/// The deduced type of a forwarding reference whose memory outlives the call: a view, or an lvalue tensor.
template <class Source>
concept viewable = is_view<Source> || (is_tensor<Source> && std::is_lvalue_reference_v<Source>);

/// The element of a view or tensor, const if it cannot be written through `Source`.
template <class Source>
using pointee_of = std::remove_pointer_t<decltype(std::declval<Source&>().data())>;
template <class Source>
using shape_of = typename std::remove_cvref_t<Source>::shape_type;
template <class Source>
inline constexpr int rank_of = shape_of<Source>::rank();

/// A view of `T` with this shape could show `Source`, if the run-time extents and strides agree.
template <class Source, class T, class Shape>
concept may_view_as = viewable<Source> && std::is_convertible_v<pointee_of<Source> (*)[1], T (*)[1]> &&
                      std::is_constructible_v<Shape, shape_of<Source>>;

/// The types alone show that they agree.
template <class Source, class Shape, class Strides>
concept always_fits = std::is_convertible_v<shape_of<Source>, Shape> &&
                      ((std::is_same_v<Strides, dense> &&
                        std::is_base_of_v<geometry<shape_of<Source>, dense>, std::remove_cvref_t<Source>>) ||
                       std::is_convertible_v<decltype(std::declval<Source&>().strides()), Strides>);

}  // namespace KILN_DETAIL

/// Elements that someone else owns. Like a span, a const view of mutable elements can write them.
template <class T, class Shape, class Strides>
class view : public detail::geometry<Shape, Strides> {
    static_assert(kiln::element_type<T>, "kiln::view: the element must be a bool, an integer or a float");
    using base = detail::geometry<Shape, Strides>;

public:
    using element_type = T;
    using value_type = std::remove_cv_t<T>;

    /// An empty view, for shapes with a run-time extent.
    constexpr view()
        requires(!std::is_empty_v<Shape>)
    = default;

    KILN_ABI constexpr view(T* data, Shape extents)
        requires std::is_same_v<Strides, dense>
        : view(data, extents, dense{}) {}

    KILN_ABI constexpr view(T* data, Shape extents, Strides steps) : base(extents, steps), data_(data) {
        this->check("view", sizeof(T));
        check_data();
    }

    /// Of complex numbers or arrays, whose parts lie along further axes. `extents` and `steps` count whole
    /// items.
    template <detail::compound_of<T> Item, class... Es>
        requires std::is_same_v<Strides, dense>
    KILN_ABI view(Item* data, kiln::shape<Es...> extents)
        : view(reinterpret_cast<T*>(data), Shape(detail::shape_of_parts<Item>(extents))) {}
    template <detail::compound_of<T> Item, class... Es, class... Ss>
    KILN_ABI view(Item* data, kiln::shape<Es...> extents, kiln::strides<Ss...> steps)
        : view(reinterpret_cast<T*>(data), Shape(detail::shape_of_parts<Item>(extents)),
               Strides(detail::strides_of_parts<Item>(steps))) {}

    KILN_ABI constexpr view(detail::unchecked, T* data, Shape extents, Strides steps)
        : base(extents, steps), data_(data) {}

    /// From a view or an lvalue tensor. Gaining a constant or denseness is explicit, and checked.
    template <detail::may_view_as<T, Shape> Source>
        requires(!std::is_same_v<std::remove_cvref_t<Source>, view>)
    KILN_ABI constexpr explicit(!detail::always_fits<Source, Shape, Strides>) view(Source&& source)
        : base(Shape(source.shape()), strides_from(source)), data_(source.data()) {
        if constexpr (detail::is_tensor<Source>) check_data();
    }

    /// Points this view elsewhere, with the checks of the explicit conversion. It copies no elements.
    template <detail::may_view_as<T, Shape> Source>
        requires(!std::is_same_v<std::remove_cvref_t<Source>, view>)
    KILN_ABI constexpr view& operator=(Source&& source) & {
        return *this = view(source);
    }
    // Only an lvalue: `slice(a, 0, 1) = b` would look like a copy, and do nothing.
    constexpr view& operator=(const view&) & = default;
    constexpr view(const view&) = default;

    KILN_ABI constexpr T* data() const { return data_; }

    /// The element at one index for each axis. The indices are not checked.
    template <detail::integer_like... At>
    KILN_ABI constexpr T& operator()(At... at) const {
        return data_[this->offset(at...)];
    }

    /// The same, but an index outside the shape is an error.
    template <detail::integer_like... At>
    KILN_ABI constexpr T& at(At... at) const {
        return data_[this->checked_offset(at...)];
    }

    template <class Char, class Traits>
    KILN_ABI friend std::basic_ostream<Char, Traits>& operator<<(std::basic_ostream<Char, Traits>& out,
                                                                 const view& v) {
        return detail::print_elements(out, v);
    }

private:
    KILN_ABI constexpr void check_data() const {
        // Under UBSan, g++ cannot compare an address with null in a constant expression.
        if (!std::is_constant_evaluated() && data_ == nullptr && this->size() > 0) {
            detail::fail("view: null data for shape ", this->shape().to_array());
        }
    }

    template <class Source>
    KILN_ABI static constexpr Strides strides_from(const Source& source) {
        if constexpr (std::is_same_v<Strides, dense>) {
            index expected = 1;
            for (int axis = Shape::rank() - 1; axis >= 0 && source.size() > 0; --axis) {
                if (source.extent(axis) > 1 && source.stride(axis) != expected) {
                    detail::fail("view: shape ", source.shape().to_array(), " with strides ",
                                 source.strides().to_array(), " is not dense; hold it in a kiln::view_of");
                }
                expected *= source.extent(axis);
            }
            return {};
        } else {
            return Strides::from_array(source.strides().to_array());
        }
    }

    T* data_ = nullptr;
};

template <class T, class... Es>
view(T*, shape<Es...>) -> view<T, shape<Es...>>;
template <class T, class... Es, class... Ss>
view(T*, shape<Es...>, strides<Ss...>) -> view<T, shape<Es...>, strides<Ss...>>;
template <detail::compound T, class... Es>
view(T*, shape<Es...> extents)
    -> view<detail::number_within<T>, decltype(detail::shape_of_parts<T>(extents))>;
template <detail::compound T, class... Es, class... Ss>
view(T*, shape<Es...> extents, strides<Ss...> steps)
    -> view<detail::number_within<T>, decltype(detail::shape_of_parts<T>(extents)),
            decltype(detail::strides_of_parts<T>(steps))>;
template <class T, class Shape>
view(tensor<T, Shape>&) -> view<T, Shape>;
template <class T, class Shape>
view(const tensor<T, Shape>&) -> view<const T, Shape>;

/// The view that takes any view or lvalue tensor of that element and rank.
template <class T, int Rank>
using view_of = view<T, detail::dynamic_shape<Rank>, detail::dynamic_strides<Rank>>;

}  // namespace kiln
