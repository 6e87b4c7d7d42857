#pragma once

#include <concepts>
#include <type_traits>

#include "kiln/ops/recording.hpp"
#include "kiln/tensor/literals.hpp"

namespace kiln {

/// An integer of a body that may be known only at the call: an extent, or a `kiln::size` parameter.
class size : public detail::operators::found_by_lookup {
public:
    constexpr size() = default;
    template <detail::integer_like E>
    constexpr size(E n) : symbol_(detail::constant_size(static_cast<index>(n))) {
        if constexpr (std::is_unsigned_v<E> && sizeof(E) == sizeof(index)) {
            if (static_cast<index>(n) < 0) symbol_ = INT64_MAX;
        }
    }
    constexpr size(const detail::recording_ref& home, index symbol) : home_(home), symbol_(symbol) {}

    friend constexpr const detail::recording_ref& home_of(const size& n) { return n.home_; }
    friend constexpr index symbol_of(const size& n) { return n.symbol_; }

private:
    detail::recording_ref home_;
    index symbol_ = 0;
};

namespace KILN_DETAIL {

constexpr size combine_sizes(ir::opcode code, const size& a, const size& b) {
    recording_ref home = home_of(a);
    meet(home, home_of(b));
    const size_algebra algebra = home.get() == nullptr ? size_algebra() : home->store->algebra();
    return {home, algebra.apply(code, symbol_of(a), symbol_of(b))};
}

/// Two sizes, or a size and an integer.
template <class A, class B>
concept size_operands = (std::same_as<A, size> && (std::same_as<B, size> || integer_like<B>)) ||
                        (integer_like<A> && std::same_as<B, size>);

namespace operators {

constexpr size operator+(const size& a, const size& b) { return combine_sizes(ir::opcode::add, a, b); }
constexpr size operator-(const size& a, const size& b) { return combine_sizes(ir::opcode::subtract, a, b); }
constexpr size operator*(const size& a, const size& b) { return combine_sizes(ir::opcode::multiply, a, b); }
/// Floors, and gives 0 for a zero divisor.
constexpr size operator/(const size& a, const size& b) {
    return combine_sizes(ir::opcode::floor_divide, a, b);
}
constexpr size operator-(const size& a) { return size(0) - a; }

constexpr size& operator+=(size& a, const size& b) { return a = a + b; }
constexpr size& operator-=(size& a, const size& b) { return a = a - b; }
constexpr size& operator*=(size& a, const size& b) { return a = a * b; }
constexpr size& operator/=(size& a, const size& b) { return a = a / b; }

}  // namespace operators
}  // namespace KILN_DETAIL

template <class A, class B>
    requires detail::size_operands<A, B>
constexpr size minimum(const A& a, const B& b) {
    return detail::combine_sizes(ir::opcode::minimum, a, b);
}

template <class A, class B>
    requires detail::size_operands<A, B>
constexpr size maximum(const A& a, const B& b) {
    return detail::combine_sizes(ir::opcode::maximum, a, b);
}

}  // namespace kiln
