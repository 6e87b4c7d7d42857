// Each public operation of a body, by name, over operands that are read at run time.
#pragma once

#include <map>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "kiln/ops/ops.hpp"
#include "kiln/ops/trace.hpp"

namespace bridge {

using kiln::value;

/// An operation reads the members that its operand's kind has set.
struct operand {
    value x;
    kiln::detail::integer_list integers;
    kiln::detail::size_list sizes;
    std::string word;
    kiln::border fill;

    kiln::index integer() const { return integers[0]; }
    kiln::size size() const { return sizes[0]; }
    kiln::layout layout() const { return word == "nchw" ? kiln::layout::nchw : kiln::layout::nhwc; }
    kiln::border border() const {
        using kiln::border;
        static const std::map<std::string, border> modes{
            {"edge", border::edge}, {"reflect", border::reflect}, {"symmetric", border::symmetric},
            {"wrap", border::wrap}, {"zero", border::zero},       {"valid", border::valid}};
        return word.empty() ? fill : modes.at(word);
    }
};
using operands = std::vector<operand>;

inline kiln::element element_named(const std::string& name) {
    for (int e = 0; e < kiln::detail::element_count; ++e)
        if (name == kiln::detail::element_names[e]) return static_cast<kiln::element>(e);
    throw std::runtime_error("there is no element " + name);
}

/// `f` of a zero of the named type.
template <int E = 0, class Function>
value with_type(const std::string& name, Function f) {
    if constexpr (E + 1 < kiln::detail::element_count)
        if (static_cast<int>(element_named(name)) != E) return with_type<E + 1>(name, f);
    return f(kiln::detail::type_of<static_cast<kiln::element>(E)>{});
}

inline kiln::detail::value_list values_from(const operands& a, std::size_t first) {
    kiln::detail::value_list all;
    for (std::size_t i = first; i < a.size(); ++i) all.push_back(a[i].x);
    return all;
}

inline kiln::pool_options pool_from(const operands& a) {
    return {.size = {a[1].sizes[0], a[1].sizes[1]},
            .stride = {a[2].integers[0], a[2].integers[1]},
            .pad = {a[3].sizes[0], a[3].sizes[1]},
            .layout = a[4].layout(),
            .counts_pad = a[5].integer() != 0};
}

/// Only a pass makes this opcode.
inline value fused(const value& a, const value& b, const value& c) {
    kiln::detail::op_site at("fma", a, b, c);
    return kiln::detail::pointwise(at, kiln::ir::opcode::fma, a.element(), a, &b, &c);
}

struct scale {
    value operator()(const value& x, const kiln::param<"gain">& gain) const { return x * gain; }
};
struct scale_twice {
    value operator()(const value& x) const {
        return kiln::detail::trace_call<scale>(kiln::detail::trace_call<scale>(x));
    }
};

// clang-format off
#define ROW(name, ...) {#name, [](const operands& a) -> value { return __VA_ARGS__; }},
#define UNARY(name, ...) ROW(name, kiln::name(a[0].x))
#define BINARY(name) ROW(name, kiln::name(a[0].x, a[1].x))
#define OPERATOR(name, symbol) ROW(name, a[0].x symbol a[1].x)
#define TYPED(name, ...) ROW(name, with_type(a[0].word, [&]<class T>(T) { return kiln::name<T>(__VA_ARGS__); }))
#define REDUCTION(name, axes)                                                                           \
    ROW(name, a.size() == 1 ? kiln::name(a[0].x) : a.size() == 3 ? kiln::name(a[0].x, a[1].axes, kiln::keepdims) \
              : a[1].word == "keepdims" ? kiln::name(a[0].x, kiln::keepdims) : kiln::name(a[0].x, a[1].axes))
#define OPTIONAL_AXES(name) ROW(name, a.size() == 1 ? kiln::name(a[0].x) : kiln::name(a[0].x, a[1].integers))

inline const std::map<std::string, value (*)(const operands&)> operations{
    OPERATOR(add, +) OPERATOR(subtract, -) OPERATOR(multiply, *) OPERATOR(divide, /) OPERATOR(remainder, %)
    OPERATOR(bit_and, &) OPERATOR(bit_or, |) OPERATOR(bit_xor, ^) OPERATOR(shift_left, <<) OPERATOR(shift_right, >>)
    OPERATOR(equal, ==) OPERATOR(not_equal, !=) OPERATOR(less, <) OPERATOR(less_equal, <=)
    OPERATOR(greater, >) OPERATOR(greater_equal, >=)
    ROW(positive, +a[0].x) ROW(negate, -a[0].x) ROW(bit_not, ~a[0].x) ROW(logical_not, !a[0].x)
    ROW(fma, fused(a[0].x, a[1].x, a[2].x))
    ROW(scale_and_add, a[0].x * a[1].x + a[2].x) ROW(divide_and_add, a[0].x / a[1].x + a[2].x)
    ROW(call, kiln::detail::trace_call<scale_twice>(a[0].x, kiln::arg<"gain">(a[1].x)))

    KILN_FLOAT_FUNCTIONS(UNARY)
    UNARY(rsqrt) UNARY(abs) UNARY(sign) UNARY(floor) UNARY(ceil) UNARY(round) UNARY(trunc) UNARY(isnan) UNARY(isinf)
    UNARY(materialize) UNARY(relu) UNARY(sigmoid) UNARY(gelu) UNARY(gelu_tanh)
    BINARY(pow) BINARY(atan2) BINARY(hypot) BINARY(minimum) BINARY(maximum) BINARY(floor_divide) BINARY(matmul)
    ROW(clip, kiln::clip(a[0].x, a[1].x, a[2].x))
    ROW(where, kiln::where(a[0].x, a[1].x, a[2].x))
    TYPED(cast, a[1].x) TYPED(saturate, a[1].x) TYPED(full, a[1].sizes, a[2].x)
    ROW(constant, with_type(a[0].word, []<class T>(T) { return kiln::constant({T(1), T(0), T(100)}); }))
    ROW(arange, kiln::arange(a[0].size()))
    ROW(iota, kiln::iota(a[0].x, a[1].integer()))
    ROW(extent, a[0].x.extent(a[1].integer()))

    REDUCTION(sum, integers) REDUCTION(prod, integers) REDUCTION(mean, integers) REDUCTION(var, integers)
    REDUCTION(amax, integers) REDUCTION(amin, integers) REDUCTION(any, integers) REDUCTION(all, integers)
    REDUCTION(argmax, integer()) REDUCTION(argmin, integer())
    ROW(cumsum, kiln::cumsum(a[0].x, a[1].integer()))

    OPTIONAL_AXES(transpose) OPTIONAL_AXES(flip) OPTIONAL_AXES(squeeze) OPTIONAL_AXES(softmax)
    ROW(expand_dims, kiln::expand_dims(a[0].x, a[1].integers))
    ROW(reshape, kiln::reshape(a[0].x, a[1].sizes))
    ROW(broadcast_to, kiln::broadcast_to(a[0].x, a[1].sizes))
    ROW(slice, a[2].sizes.size() == 1 ? kiln::slice(a[0].x, a[1].integer(), a[2].size(), kiln::end, a[3].integer())
                                      : kiln::slice(a[0].x, a[1].integer(), a[2].size(), a[2].sizes[1], a[3].integer()))
    ROW(select, kiln::select(a[0].x, a[1].integer(), a[2].size()))
    ROW(concat, kiln::concat(values_from(a, 1), a[0].integer()))
    ROW(stack, kiln::stack(values_from(a, 1), a[0].integer()))
    ROW(repeat, kiln::repeat(a[0].x, a[1].size(), a[2].integer()))
    ROW(take, a.size() == 3 ? kiln::take(a[0].x, a[1].x, a[2].integer())
                            : kiln::take(a[0].x, a[1].x, a[2].integer(), a[3].border()))
    ROW(windows, kiln::windows(a[0].x, a[1].integer(), a[2].size()))

    ROW(neighbor, a.size() == 3 ? kiln::neighbor(a[0].x, a[1].integers, a[2].border())
                                : kiln::neighbor(a[0].x, a[1].integer(), a[2].integer(), a[3].border()))
    ROW(pad, kiln::pad(a[0].x, a[1].integer(), a[2].sizes[0], a[2].sizes[1], a[3].border()))
    ROW(correlate, a.size() == 4 ? kiln::correlate(a[0].x, a[3].x, a[1].integer(), a[2].border())
                                 : kiln::correlate(a[0].x, values_from(a, 3), a[1].integer(), a[2].border()))
    ROW(resize, kiln::resize(a[0].x, a[1].sizes, a[2].integers,
                             a[3].word == "nearest" ? kiln::interp::nearest : kiln::interp::bilinear))

    ROW(layer_norm, kiln::layer_norm(a[0].x, a[1].x, a[2].x, a[3].x))
    ROW(conv2d, kiln::conv2d(a[0].x, a[1].x, {.stride = {a[2].integers[0], a[2].integers[1]},
                                              .pad = {a[3].sizes[0], a[3].sizes[1]},
                                              .dilation = {a[4].integers[0], a[4].integers[1]},
                                              .groups = a[5].size(), .layout = a[6].layout()}))
    ROW(max_pool, kiln::max_pool(a[0].x, pool_from(a)))
    ROW(avg_pool, kiln::avg_pool(a[0].x, pool_from(a)))
};
// clang-format on

#undef OPTIONAL_AXES
#undef REDUCTION
#undef TYPED
#undef OPERATOR
#undef BINARY
#undef UNARY
#undef ROW

}  // namespace bridge
