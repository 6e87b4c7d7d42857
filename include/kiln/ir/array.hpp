#pragma once

#include "kiln/ir/builder.hpp"
#include "kiln/ir/scalar.hpp"

namespace kiln::ir {

/// A dense, row-major value in the interpreter.
class array {
public:
    constexpr array() = default;
    /// Zeros. The type's shape must be constant.
    constexpr explicit array(const ir::type& t) : type_(t) {
        const index count = t.size_in_bytes() / detail::bytes_of(t.element);
        if (count > INT32_MAX) detail::fail("interpret: a value has over 2^31 elements");
        words_.resize(static_cast<int>(count));
    }

    constexpr const ir::type& type() const { return type_; }
    constexpr index size() const { return words_.size(); }

    /// Element `i`, converted as by `cast<T>`.
    template <element_type T>
    constexpr T get(index i) const {
        return detail::decode<T>(
            detail::convert(opcode::cast, word_at(*this, i), type_.element, element_of<T>));
    }
    template <element_type T>
    constexpr void set(index i, T x) {
        word_at(*this, i) = detail::convert(opcode::cast, detail::encode(x), element_of<T>, type_.element);
    }

    friend constexpr detail::word& word_at(array& a, index i) { return a.words_[a.checked(i)]; }
    friend constexpr detail::word word_at(const array& a, index i) { return a.words_[a.checked(i)]; }

private:
    constexpr int checked(index i) const {
        if (i < 0 || i >= size()) detail::fail("ir::array: element ", i, " of ", size());
        return static_cast<int>(i);
    }

    ir::type type_;
    detail::list<detail::word> words_;
};

/// The elements of a `constant` operation.
constexpr array constant_array(operation op) {
    if (op.code() != opcode::constant) detail::fail("ir: ", op.name(), " is not a constant");
    array elements(op.result().type());
    for (int i = 0; i < elements.size(); ++i) word_at(elements, i) = op.attribute(i);
    return elements;
}

}  // namespace kiln::ir

namespace kiln::KILN_DETAIL {

/// The elements of a constant shape's axes from `first` up to `stop`.
constexpr index elements_between(const ir::type& t, int first, int stop) {
    index count = 1;
    for (int axis = first; axis < stop; ++axis) count *= t.extents[axis];
    return count;
}

}  // namespace kiln::KILN_DETAIL
