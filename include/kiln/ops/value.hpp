#pragma once

#include <type_traits>

#include "kiln/ops/size.hpp"

namespace kiln {

class value;

namespace KILN_DETAIL {

constexpr element element_in(const value& x);
constexpr bool is_number(const value& x);
class op_site;

/// The type that a number of each element is recorded with.
inline constexpr ir::type scalar_types[] = {element::boolean, element::i8,  element::i16, element::i32,
                                            element::i64,     element::u8,  element::u16, element::u32,
                                            element::u64,     element::f32, element::f64, element::f32,
                                            element::f32,     element::f64, element::f64, element::f64};

constexpr value_state number_state(element e, word bits, strength s) {
    return {value_form::number,
            e,
            s,
            is_integer(e),
            none,
            bits,
            e == element::u64 && bits < 0 ? INT64_MAX : constant_size(bits)};
}

/// An integer literal is an i64 whatever its spelling, unless only a u64 holds it.
template <element_type T>
constexpr value_state literal_state(T number) {
    const word bits = encode(number);
    const bool keeps_type = !std::is_integral_v<T> || element_of<T> == element::boolean ||
                            (element_of<T> == element::u64 && bits < 0);
    return number_state(keeps_type ? element_of<T> : element::i64, bits, strength::literal);
}

template <class Never>
struct condition {
    static_assert(!std::is_void_v<Never>,
                  "kiln: a value is not known while the body runs; use where, & or |");
};

}  // namespace KILN_DETAIL

/// A tensor in a kernel's body. It holds no data: using it records an operation.
class value : public detail::operators::found_by_lookup {
public:
    /// Unassigned: reading it is an error.
    constexpr value() = default;
    constexpr value(const value&) = default;
    // Only an lvalue: `x[0] = y` would look like a store, and do nothing.
    constexpr value& operator=(const value&) & = default;
    constexpr ~value() = default;

    template <element_type T>
    constexpr value(T number) : state_(detail::literal_state(number)) {}
    template <detail::integer_like E>
        requires(!element_type<E>)
    constexpr value(E n) : value(static_cast<index>(n)) {}

    constexpr value(const size& n)
        : home_(home_of(n)),
          state_(detail::number_state(kiln::element::i64, symbol_of(n), detail::strength::scalar)) {
        if (ir::is_constant(symbol_of(n))) return;
        state_.form = detail::value_form::size;
        state_.twin = symbol_of(n);
    }

    constexpr value(const detail::recording_ref& home, const detail::value_state& state)
        : home_(home), state_(state) {}

    constexpr int rank() const { return assigned_type().rank; }
    /// The type that it would have as a result.
    constexpr kiln::element element() const {
        assigned_type();
        return detail::returned_as(state_.element);
    }

    /// A negative axis counts from the last.
    constexpr size extent(detail::any_integer axis) const {
        const ir::type& t = assigned_type();
        if (axis.value >= -t.rank && axis.value < t.rank) {
            const index n = t.extents[axis.value < 0 ? axis.value + t.rank : axis.value];
            if (home_->is_detached && home_->store->error.empty()) return n;
            return {home_, n};
        }
        detail::recording_ref home = home_;
        if (home.get() == nullptr) home = detail::detached_recording();
        home->store->report(
            detail::join("extent: axis ", axis.value, " is out of range for rank ", t.rank).view());
        return {home, 1};
    }

    // These are defined in shorthand.hpp.
    /// An extent that the argument types fix; any other is an error.
    constexpr index constant_extent(detail::any_integer axis) const;
    /// `select(x, 0, i)`, or `take(x, i, 0)` for an integer value.
    constexpr value operator[](const size& i) const;
    constexpr value operator[](const value& i) const;
    template <detail::integer_like E>
    constexpr value operator[](E i) const {
        return (*this)[size(i)];
    }

    // `noexcept` is instantiated at the condition. The function would be only deep inside a trace, and g++
    // would list every call on the way there.
    template <class Never = void>
    constexpr explicit operator bool() const noexcept(requires { sizeof(detail::condition<Never>); }) {
        return false;
    }

    friend constexpr const detail::recording_ref& home_of(const value& x) { return x.home_; }
    friend constexpr const detail::value_state& state_of(const value& x) { return x.state_; }
    /// The reference lasts until the next operation is recorded.
    friend constexpr const ir::type& traced_type(const value& x) {
        return x.state_.form == detail::value_form::recorded
                   ? x.home_->store->type_of(x.state_.id)
                   : detail::scalar_types[static_cast<int>(x.state_.element)];
    }

private:
    friend constexpr kiln::element detail::element_in(const value& x);
    friend constexpr bool detail::is_number(const value& x);
    friend class detail::op_site;

    constexpr const ir::type& assigned_type() const {
        if (state_.form == detail::value_form::unassigned) detail::fail("kiln: a value was never assigned");
        return traced_type(*this);
    }

    detail::recording_ref home_;
    detail::value_state state_;
};

namespace KILN_DETAIL {

constexpr element element_in(const value& x) { return x.state_.element; }
constexpr int rank_in(const value& x) { return traced_type(x).rank; }
constexpr bool is_number(const value& x) { return x.state_.form == value_form::number; }
constexpr bool is_weak(const value& x) { return state_of(x).strength != strength::tensor; }

constexpr value with_strength(const value& x, strength s) {
    value_state state = state_of(x);
    state.strength = s;
    return {home_of(x), state};
}

/// A product that may be fused into a sum whatever the other term is. Library functions need not cancel.
constexpr value fusable(const value& product) {
    value_state state = state_of(product);
    state.is_product = false;
    return {home_of(product), state};
}

/// A small integer as a literal of exactly that type.
constexpr value typed_literal(element e, word n) {
    return {{},
            number_state(e, convert(ir::opcode::cast, n, element::i64, computed_as(e)), strength::literal)};
}

}  // namespace KILN_DETAIL
}  // namespace kiln
