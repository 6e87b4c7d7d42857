// Views to and from Eigen's matrices, arrays, maps and blocks.
#pragma once

#include <Eigen/Core>

#include "kiln/interop/detail/foreign.hpp"

namespace kiln {
namespace KILN_DETAIL {

template <int Extent>
using entry_for_eigen = entry_for<Extent == Eigen::Dynamic ? dynamic : index{Extent}>;

template <class T>
inline constexpr bool eigen_may_own = std::is_base_of_v<Eigen::PlainObjectBase<T>, T>;
// A constant Ref holds a copy of whatever it cannot point to.
template <class Plain, int Options, class Stride>
inline constexpr bool eigen_may_own<Eigen::Ref<const Plain, Options, Stride>> = true;

/// Whether `data()` and the strides of an expression with memory lead to its elements. Eigen does not see
/// to that for every expression, so only those named here are believed.
template <class T>
inline constexpr bool eigen_knows_strides = std::is_base_of_v<Eigen::PlainObjectBase<T>, T>;
template <class T>
inline constexpr bool eigen_knows_strides<const T> = eigen_knows_strides<T>;
template <class Plain, int Options, class Stride>
inline constexpr bool eigen_knows_strides<Eigen::Map<Plain, Options, Stride>> = true;
template <class Plain, int Options, class Stride>
inline constexpr bool eigen_knows_strides<Eigen::Ref<Plain, Options, Stride>> = true;
template <class T, int Rows, int Columns, bool IsPanel>
inline constexpr bool eigen_knows_strides<Eigen::Block<T, Rows, Columns, IsPanel>> = eigen_knows_strides<T>;
template <class T>
inline constexpr bool eigen_knows_strides<Eigen::Transpose<T>> = eigen_knows_strides<T>;
template <class T>
inline constexpr bool eigen_knows_strides<Eigen::ArrayWrapper<T>> = eigen_knows_strides<T>;
template <class T>
inline constexpr bool eigen_knows_strides<Eigen::MatrixWrapper<T>> = eigen_knows_strides<T>;
template <class Part, class T>
inline constexpr bool eigen_knows_strides<Eigen::CwiseUnaryView<Part, T>> = eigen_knows_strides<T>;
// These two take the inner stride of what they wrap to be 1.
template <class T, int Offset>
inline constexpr bool eigen_knows_strides<Eigen::Diagonal<T, Offset>> =
    eigen_knows_strides<T> && T::InnerStrideAtCompileTime == 1;
template <class T, int Rows, int Columns, int Order>
inline constexpr bool eigen_knows_strides<Eigen::Reshaped<T, Rows, Columns, Order>> =
    eigen_knows_strides<T> && T::InnerStrideAtCompileTime == 1;

// A class derived from a matrix names the matrix, and not itself, in its bases.
template <class Derived>
Derived eigen_type_of(const Eigen::DenseBase<Derived>&);

}  // namespace KILN_DETAIL

/// A view of the same elements, indexed (row, column) in either storage order. A type that Eigen knows to
/// be a vector gives rank 1. Fixed sizes become constants.
template <class Dense>
KILN_ABI auto from_eigen(Dense&& x) {
    using type = decltype(detail::eigen_type_of(x));
    constexpr bool has_memory = (type::Flags & Eigen::DirectAccessBit) != 0;
    static_assert(has_memory, "kiln: from_eigen: this expression has no memory; assign it to a matrix first");
    constexpr bool has_strides = has_memory && detail::eigen_knows_strides<type>;
    static_assert(
        has_strides || !has_memory,
        "kiln: from_eigen: Eigen may misreport this expression's strides; assign it to a matrix first");
    static_assert(std::is_lvalue_reference_v<Dense> || !detail::eigen_may_own<type>,
                  "kiln: from_eigen: the view would outlive this temporary; give the matrix a name");
    if constexpr (has_strides && type::IsVectorAtCompileTime) {
        using shape_type = shape<detail::entry_for_eigen<type::SizeAtCompileTime>>;
        return detail::strided_view<shape_type>(x.data(), std::array<index, 1>{x.size()}, {x.innerStride()});
    } else if constexpr (has_strides) {
        using shape_type = shape<detail::entry_for_eigen<type::RowsAtCompileTime>,
                                 detail::entry_for_eigen<type::ColsAtCompileTime>>;
        return detail::strided_view<shape_type>(x.data(), std::array<index, 2>{x.rows(), x.cols()},
                                                {x.rowStride(), x.colStride()});
    }
}

/// An `Eigen::Map` of the same elements: a column vector at rank 1, and a row-major matrix at rank 2.
template <class Source>
KILN_ABI auto to_eigen(Source&& source) {
    static_assert(detail::viewable<Source>, "kiln: to_eigen takes a view, or a tensor that has a name");
    constexpr int rank = detail::rank_of<Source>;
    static_assert(rank == 1 || rank == 2, "kiln: to_eigen: the rank must be 1 or 2");
    if constexpr (rank == 1 || rank == 2) {
        const view v(source);
        const auto steps = detail::tidy_strides(v);
        // Eigen::Ref takes a stride of 0 to mean "dense", and would read past the elements.
        if (steps.front() == 0 || steps.back() == 0) {
            detail::fail("to_eigen: shape ", v.shape().to_array(), " with strides ", v.strides().to_array(),
                         " is broadcast; use kiln::copy first");
        }
        using element = detail::pointee_of<Source>;
        using plain =
            Eigen::Matrix<std::remove_const_t<element>, Eigen::Dynamic, rank == 1 ? 1 : Eigen::Dynamic,
                          rank == 1 ? Eigen::ColMajor : Eigen::RowMajor>;
        // Eigen vectorises only where the type shows that the inner stride is 1.
        constexpr int inner = decltype(v.strides())::constants.back() == 1 ? 1 : Eigen::Dynamic;
        using stride = Eigen::Stride<Eigen::Dynamic, inner>;
        using map = Eigen::Map<std::conditional_t<std::is_const_v<element>, const plain, plain>, 0, stride>;
        if constexpr (rank == 1) {
            return map(v.data(), v.size(), stride(v.size() * steps[0], steps[0]));
        } else {
            return map(v.data(), v.extent(0), v.extent(1), stride(steps[0], steps[1]));
        }
    }
}

}  // namespace kiln
