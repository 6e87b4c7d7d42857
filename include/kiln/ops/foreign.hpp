// `map`: a user's C++ on single numbers, inside a kernel.
#pragma once

#include <type_traits>
#include <utility>

#include "kiln/ops/elementwise.hpp"
#include "kiln/ops/lists.hpp"

namespace kiln {

namespace KILN_DETAIL {

template <class Function, class Result, class... Parameters>
struct scalar_function {
    static constexpr bool takes_numbers = ((element_type<Parameters> && !half_type<Parameters>) && ...);
    static constexpr int arity = sizeof...(Parameters);

    static constexpr list<element> parameters() { return {element_of<Parameters>...}; }

    /// A `foreign_function`.
    static void run(const element_run* operands, index count) noexcept {
        run(operands, count, std::index_sequence_for<Parameters...>{});
    }

private:
    template <std::size_t... K>
    static void run(const element_run* operands, index count, std::index_sequence<K...> /*each*/) {
        const element_run from[] = {operands[K]...}, to = operands[arity];
        // Constant steps let the compiler vectorise a function that it can see through.
        if (to.step == sizeof(Result) && ((from[K].step == sizeof(Parameters)) && ...))
            for (index i = 0; i < count; ++i)
                apply(to.data + i * sizeof(Result), from[K].data + i * sizeof(Parameters)...);
        else
            for (index i = 0; i < count; ++i)
                apply(to.data + i * to.step, from[K].data + i * from[K].step...);
    }

    template <class T>
    [[gnu::always_inline]] static T read(const std::byte* at) {
        std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T> x;
        __builtin_memcpy(&x, at, sizeof(x));
        return static_cast<T>(x);
    }

    template <class... Address>
    [[gnu::always_inline]] static void apply(std::byte* to, Address... from) {
        const auto result = static_cast<Result>(Function{}(read<Parameters>(from)...));
        __builtin_memcpy(to, &result, sizeof(result));
    }
};

template <class Result, class Returned, class Function, class... Parameters>
scalar_function<Function, Result, std::remove_cvref_t<Parameters>...> scalar_function_of(
    Returned (Function::*)(Parameters...) const);

template <class Function, class Result, int Arity>
concept scalar_lambda = std::is_empty_v<Function> && std::is_default_constructible_v<Function> && requires {
    requires decltype(scalar_function_of<Result>(&Function::operator()))::takes_numbers;
    requires decltype(scalar_function_of<Result>(&Function::operator()))::arity == Arity;
};

constexpr value mapped(foreign_function run, element result, const list<element>& parameters,
                       list<value> arguments) {
    op_site at("map", arguments);
    ir::type t(result);
    for (const value& x : arguments) t = with_element(broadcast_shapes(at, t, traced_type(x)), result);
    list<int> ids;
    for (int k = 0; k < arguments.size(); ++k) {
        if (is_weak(arguments[k])) arguments[k] = coerced(at, arguments[k], parameters[k]);
        ids.push_back(at.id_of(at.spread(conversion(ir::opcode::cast, arguments[k], parameters[k]), t)));
    }
    return at.recorded(at.record(ir::opcode::foreign, ids, t, {at.store().foreign.push_back(run)}), result);
}

}  // namespace KILN_DETAIL

/// `f` of each element of the arguments, which broadcast and are cast to its parameters' types. It may be
/// called again for one element, on any thread, and must not throw.
template <element_type T, class Function, std::convertible_to<value>... Values>
constexpr value map(Function /*f*/, const Values&... arguments) {
    using computed = std::conditional_t<detail::half_type<T>, float, T>;
    constexpr bool suits =
        sizeof...(Values) > 0 && detail::scalar_lambda<Function, computed, sizeof...(Values)>;
    static_assert(
        suits,
        "kiln: map takes a lambda with no captures and, for each value, a parameter of a named number type");
    if constexpr (suits) {
        using function = decltype(detail::scalar_function_of<computed>(&Function::operator()));
        value result =
            detail::mapped(function::run, element_of<computed>, function::parameters(), {arguments...});
        if constexpr (detail::half_type<T>) result = kiln::cast<T>(result);
        return result;
    }
    return 0;
}

}  // namespace kiln
