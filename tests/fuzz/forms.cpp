// Each expression is written once, and is both compiled and kept as text, so a printed kernel is the traced
// one. `b`, `c` and the sizes may be printed as literals, so they never meet without `a`.
#include "fuzz/forms.hpp"

#include <algorithm>
#include <cctype>

#include "fuzz/callees.hpp"
#include "fuzz/loops.hpp"

namespace fuzz {
namespace {

using kiln::value;

template <class Make>
value with_type(element e, Make make) {
    value made;
    [&]<int... E>(std::integer_sequence<int, E...>) {
        ((static_cast<int>(e) == E ? void(made = make(detail::type_of<static_cast<element>(E)>{})) : void()),
         ...);
    }(std::make_integer_sequence<int, detail::element_count>{});
    return made;
}

// clang-format off
#define NAME_SLOTS \
    [[maybe_unused]] const auto& [a, b, c, g, axis, axes, order, offsets, taps, k, l, d, n, m, i, j, length, shape, edge, type] = o
#define F(...) form{#__VA_ARGS__, [](const operands& o) -> value { NAME_SLOTS; return __VA_ARGS__; }}
#define TYPED(...) form{#__VA_ARGS__, [](const operands& o) { \
    return with_type(o.type, [&o]<class T>(T) -> value { NAME_SLOTS; return __VA_ARGS__; }); }}

struct section {
    fuzz::family family;
    fuzz::second second;
    std::vector<form> forms;
};

std::vector<section> sections() {
    return {
        {family::arithmetic, second::broadcasts, {
            F(a + b), F(b + a), F(a - b), F(b - a), F(a * b), F(a / b), F(b / a), F(a % b), F(floor_divide(a, b)), F(-a),
            F(a * b + c), F(c - a * b), F(a * a - b), F(a * a - a * b), F(abs(a)), F(sign(a)), F(minimum(a, b)), F(maximum(b, a)),
            F(clip(a, b, c)), F(relu(a)), F(where(a > b, a, c)), F(materialize(a)), F(materialize(a + b) * c),
            F(a + a.extent(axis)), F(a * kiln::constant({.5f, -2.f})), F(a - kiln::constant({1, 2, 3})),
            F(a / kiln::constant({.229f, .224f, .225f})), F(a + kiln::constant({1., 0., -.5, 4.}))}},
        {family::logic, second::broadcasts, {
            F(a < b), F(a <= b), F(a > b), F(a >= b), F(a == b), F(b != a), F(a & b), F(a | b), F(a ^ b), F(~a), F(!a),
            F(a << b), F(a >> b), F(a << k), F(a >> k), F(where(a, b, c)), F((a > b) & (a != c)), F(isnan(a) | isinf(a))}},
        {family::function, second::broadcasts, {
            F(sqrt(a)), F(sqrt(abs(a))), F(rsqrt(abs(a) + 0.5)), F(exp(a)), F(expm1(a)), F(log(abs(a))), F(log1p(a * a)),
            F(pow(a, b)), F(pow(a, k)), F(sin(a)), F(cos(a)), F(tan(a)), F(tanh(a)), F(erf(a)), F(erfc(a)),
            F(asin(a / 9)), F(acos(a / 9)), F(atan(a)), F(sinh(a)), F(cosh(a)), F(asinh(a)), F(acosh(abs(a))),
            F(atanh(a / 9)), F(atan2(a, b)), F(hypot(a, b)), F(floor(a)), F(ceil(a)), F(round(a)), F(trunc(a)),
            F(sigmoid(a)), F(gelu(a)), F(gelu_tanh(a)),
            F(pow(a, d * 1.5))}},
        {family::conversion, second::scalar, {
            TYPED(kiln::cast<T>(a)), TYPED(kiln::saturate<T>(a)), TYPED(kiln::saturate<T>(a * 37.5)),
            TYPED(kiln::saturate<T>((kiln::cast<int>(kiln::cast<std::uint8_t>(a)) * 3 - 70) / 4.f)),
            F((kiln::cast<std::uint8_t>(a) / 255.f - .485f) / .229f), F(a + iota(a, axis) * 0.1), F(a + (a >= 0) * 0.1),
            TYPED(kiln::cast<T>((kiln::cast<int>(kiln::cast<T>(a)) + kiln::cast<int>(kiln::cast<T>(flip(a, axis))) + n) >> 1)),
            TYPED(sum(abs(kiln::cast<int>(kiln::cast<T>(a)) - kiln::cast<int>(kiln::cast<T>(flip(a, axis)))), axis)),
            TYPED(amax(reshape(kiln::cast<int>(kiln::cast<T>(flip(a, axis))) * m - n, {-1, a.extent(-1)}), 0)),
            TYPED((kiln::cast<int>(kiln::cast<T>(a)) < 128 * m) ^ (n - 1 < kiln::cast<int>(kiln::cast<T>(-a)))),
            F((a < 0) != (flip(a, axis) < 0)), F((a < b) == (a > 1)), TYPED(kiln::cast<T>(a > 1) * m + kiln::cast<T>(a) * 16),
            TYPED(kiln::cast<T>(a) / 3), F(kiln::cast<double>(a) - a),
            TYPED(a + kiln::cast<T>(iota(a, axis))), TYPED(a + kiln::full<T>(shape, b)), F(a * kiln::arange(a.extent(-1))),
            F(where(floor_divide(iota(a, 0) * a.extent(axis) - iota(a, -1), m) < i, a, b))}},
        {family::view, second::broadcasts, {
            F(transpose(a)), F(transpose(a, order)), F(flip(a, axis)), F(flip(a, axes) + b), F(slice(a, axis, i)),
            F(slice(a, axis, n, kiln::end, k)), F(slice(a, axis, i, j, k)), F(slice(a, axis, i, j, -k)),
            F(slice(a, axis, 1, -1) + slice(a, axis, 2) - slice(a, axis, 0, -2)), F(select(a, axis, i)),
            F(select(a, -1, 0) * 2 + select(a, -1, -1)), F(expand_dims(a, axis)), F(expand_dims(a, -1)), F(squeeze(a, axis)),
            F(broadcast_to(a, shape)), F(windows(a, axis, m))}},
        {family::rearrange, second::alike, {
            F(reshape(a, {-1})), F(reshape(a, {k, -1})), F(reshape(a, {-1, a.extent(axis)})), F(repeat(a, m, axis)),
            F(kiln::concat({a, b}, axis)), F(kiln::concat({slice(a, axis, i), flip(b, axis), slice(b, axis, 0, j)}, axis)),
            F(kiln::concat({slice(a, axis, 0, a.extent(axis) / 2), slice(b, axis, a.extent(axis) / 2)}, axis)),
            F(kiln::stack({a, b}, axis)), F(kiln::stack({a, b, a * 2}, -1)),
            F(take(a, kiln::arange(length) * 7 % 23 - 1, axis, edge)), F(take(a, a.extent(axis) - 1 - kiln::arange(length), axis)),
            F(take(a, kiln::arange(length) / 2 > 1, axis)), F(take(a, kiln::arange(length) >> 1, axis)), F(take(a, i, axis)),
            F(take(kiln::constant({3, 1, 4, 1, 5, 9, 2, 6}), a, 0, edge)), F(take(a, argmax(b, axis), axis)),
            F(take(kiln::constant({3, 1, 4, 1, 5, 9, 2, 6}), kiln::cast<int>(clip(a, 0, 8)) - k, 0)), F(resize(a, {length}, {axis}, kiln::interp::nearest)),
            F(resize(a, {length}, {axis})), F(resize(a, {length, m}, {1, 0}, kiln::interp::bilinear)),
            F(resize(a, {a.extent(0) * 2, a.extent(1) * k}, {0, 1})), F(repeat(a, m + 6, axis)),
            F(a - slice(repeat(slice(a, -1, 0, kiln::end, 4 << k), 4 << k, -1), -1, 0, a.extent(-1))),
            F(reshape(kiln::stack({a, b, -b, a * b}, 1), {-1, 2, 2})), F(sum(kiln::concat({a, slice(b, axis, i)}, axis), axis)),
            F(amax(kiln::stack({a, b, a}, axis), axes, kiln::keepdims))}},
        {family::rearrange, second::indices, {
            F(take(a, b, axis)), F(take(a, b, axis, edge)), F(take(a, b, 0, edge)), F(take(a, b & 3, axis)),
            F(take(a, b % a.extent(0) - (b & 1) * a.extent(0), 0)), F(sum(take(a, b, 0, edge), -2)),
            F(take(select(a, 1, n), b, 0, edge)), F(take(a * a, b, axis, edge) - take(a, b + 1, axis, edge))}},
        {family::rearrange, second::taps, {
            F(take(b, a, 0)), F(take(b, a, 0, edge)), F(take(b, kiln::saturate<std::uint8_t>(a) >> 6, 0)),
            F(where(a > 0, take(b, a, 0), a))}},
        {family::stencil, second::broadcasts, {
            F(neighbor(a, axis, d, edge)), F(neighbor(a, offsets, edge) - b), F(pad(a, axis, n, m, edge)),
            F(neighbor(a, axis, -1, edge) * 3 + neighbor(a, axis, k, edge) + b),
            F(maximum(neighbor(a, 0, d, edge), neighbor(a, axis, 1, kiln::border::edge))),
            F(neighbor(a, 0, -1, edge) + neighbor(a, 0, 1, edge) + neighbor(a, 1, -1, edge) + neighbor(a, 1, 1, edge) - a),
            F(slice(pad(a, axis, m, 2, edge), axis, 1, a.extent(axis) + 1)), F(correlate(a, taps, axis, edge)),
            F(correlate(a, taps, axis, edge) - a), F(correlate(correlate(a, {1, 2, 1}, 0, edge), taps, 1, edge)),
            F(correlate(a, kiln::arange(minimum(a.extent(axis), 3) + 1) + 2, axis, edge)),
            F(correlate(correlate(kiln::cast<float>(a), {1, -2, 3}, -2, edge), taps, -1, edge) - a), F(correlate(correlate(a, taps, -2, edge), {2, 1, 0, -1, 3}, -1, edge)),
            F(correlate(a, {1, 1, 1, 1, 1, 1, 1, 1}, axis, edge)), F(sum(windows(pad(a, axis, 14, 15, edge), axis, 30), -1)),
            F(amin(windows(pad(a * b, axis, n, 17, edge), axis, 18), -1, kiln::keepdims)), F(amax(windows(a + b, axis, m), -1)),
            F(mean(slice(windows(windows(a, 0, m), 1, 2), 0, n, kiln::end, k), {-1, -2})),
            F(neighbor(broadcast_to(a, shape), offsets, edge)),
            F(correlate(repeat(a, k + 1, axis), taps, axis, edge)), F(neighbor(repeat(repeat(a, 2, 0), 2, -1), offsets, edge)),
            F(correlate(correlate(repeat(repeat(a, 2, 0), 2, 1), taps, 0, edge), {1, 2, 1}, 1, edge)),
            F(sum(windows(windows(a, 0, 3), 1, 2) * expand_dims(select(select(a, 0, 0), 0, 0), {-1, -2}), {-1, -2})),
            F(sum(transpose(windows(windows(a, 0, 3), 1, k + 3), {0, 2, 1, 3}), {1, 3}))}},
        {family::stencil, second::taps, {F(correlate(a, b, axis, edge)), F(correlate(correlate(a, b, 1, edge), b, 0, edge))}},
        {family::reduction, second::broadcasts, {
            F(sum(a)), F(mean(a * a)), F(logsumexp(a, axis)), F(sum(a, axis)), F(sum(a, axes)), F(sum(a * b, axis)), F(a + sum(a, axes, kiln::keepdims)),
            F(prod(a, axis)), F(prod(a | 1, axes, kiln::keepdims)), F(mean(a, axes)), F(a - mean(a, axis, kiln::keepdims)),
            F(var(a, axes)), F(amax(a)), F(amax(a, axis)), F(a - amax(a, axis, kiln::keepdims)), F(amin(a, axes)),
            F(any(a > b, axes)), F(all(a, axis, kiln::keepdims)), F(argmax(a, axis)), F(argmin(a, axis, kiln::keepdims)),
            F(argmax(a)), F(cumsum(a, axis)), F(cumsum(a * b, axis)), F(cumsum(cumsum(a, 0), 1)), F(softmax(a, axis)),
            F(layer_norm(a, b, c, 1e-3))}},
        {family::product, second::row, {F(matmul(a, b)), F(matmul(a, transpose(a)))}},
        {family::product, second::matrix, {
            F(matmul(a, b)), F(relu(matmul(a, b) + 1)), F(matmul(a + 1, flip(b, -1))), F(matmul(transpose(b), transpose(a))),
            F(matmul(softmax(matmul(a, b), -1), transpose(b))), F(matmul(abs(matmul(a, b)), transpose(b)))}},
        {family::product, second::square, {
            F(solve(b, a)), F(matmul(inv(b), a) * det(b)), F(matmul(cholesky(matmul(b, transpose(b))), a))}},
        {family::product, second::alike, {
            F(solve(kiln::stack({kiln::stack({a, b}, -1), kiln::stack({b * 2, a + 30}, -1)}, -1), expand_dims(kiln::stack({b, a}, -1), -1)))}},
        {family::image, second::hwio, {
            F(conv2d(a, b, {.pad = 1})), F(conv2d(a, b, {.stride = {k, l}, .pad = {n, 1}})),
            F(conv2d(a, b, {.pad = n, .dilation = {k, l}})), F(max_pool(a, {.size = {2, 2}})),
            F(max_pool(a, {.size = {m, 3}, .stride = {k, l}, .pad = {0, 1}})), F(avg_pool(a, {.size = {k, l}})),
            F(avg_pool(a, {.size = 3, .stride = k, .pad = 1, .counts_pad = false}))}},
        {family::image, second::depthwise, {F(conv2d(a, b, {.stride = k, .pad = 1, .groups = b.extent(3)}))}},
        {family::image, second::grouped, {F(conv2d(a, b, {.pad = n, .groups = 2}))}},
        {family::image, second::oihw, {
            F(conv2d(a, b, {.stride = k, .pad = n, .layout = kiln::layout::nchw})),
            F(max_pool(a, {.size = {k, l}, .layout = kiln::layout::nchw})),
            F(avg_pool(a, {.size = {2, m}, .stride = l, .pad = {1, 0}, .layout = kiln::layout::nchw}))}},
        {family::call, second::scalar, {F(fuzz::scaled_twice(a, kiln::arg<"gain">(b))), F(fuzz::delayed(a, n))}},
        {family::call, second::gain, {F(fuzz::scaled(a)), F(fuzz::scaled_twice(a))}},
        {family::call, second::broadcasts, {F(std::get<0>(fuzz::ordered(a, b)) + std::get<1>(fuzz::ordered(a, c)))}},
        {family::call, second::broadcasts, {
            F(kiln::map<float>([](float x, float y) { return x - y; }, a, b)),
            F(kiln::map<int>([](std::uint8_t x, std::int64_t y, bool z) { return z ? x * 3 : y & 1023; }, a, b, a > c)),
            F(kiln::map<bool>([](std::int16_t x) { return x % 3 == 0; }, a))}},
        {family::pieces, second::alike, {
            F(kiln::stack({g(a), g(b)}, axis)), F(kiln::stack({g(a), g(b), g(a + b)}, -1)), F(kiln::concat({g(a), g(b), g(flip(a, axis))}, axis)),
            F(kiln::concat({a + b, a - b}, axis)), F(kiln::concat({sum(a, axis, kiln::keepdims), a * b, sum(b, axis, kiln::keepdims)}, axis)),
            F(kiln::stack({select(a, -1, -1) * 2 + 1, select(a, -1, 1) * 3 + k, select(a, -1, 0) * 5 + 2}, -1)),
            F(kiln::stack({select(a, -1, 0) - select(b, -1, 1), select(a, -1, 1) - select(b, -1, 0)}, -1)),
            F(kiln::stack({g(select(a, -1, 1)), g(select(a, -1, -1)), g(select(a, -1, 0))}, -1)),
            F(kiln::stack({neighbor(a, axis, -1, edge) - b, neighbor(a, axis, k, edge) - b}, axis)),
            F(kiln::stack({select(a, -1, -1) * 3 + k, select(a, -1, 0) * 5 + l}, -1)), F(a * flip(b, -1) + kiln::constant({2, -1})),
            F(kiln::stack({g(select(a, -1, 2)), g(select(a, -1, 1)), g(select(a, -1, 0)), g(select(a, -1, 3))}, -1)),
            F(tile(a, m, axis)), F(rfft(a, axis).im), F(a + kiln::random::bits<std::uint8_t>(k, shape))}},
        {family::stride, second::broadcasts, {
            F(slice(neighbor(a, axis, d, edge) + a, axis, n, kiln::end, k + 1)), F(neighbor(slice(a, axis, n, kiln::end, k + 1), axis, d, edge) * b),
            F(slice(correlate(a, taps, axis, edge), axis, n, kiln::end, k + 1)), F(correlate(slice(a, -1, n, kiln::end, k + 1), taps, axis, edge)),
            F(correlate(flip(a, -1), taps, axis, edge)), F(flip(pad(a, axis, n, m, edge), axis) + 1), F(flip(neighbor(a, -1, d, edge), -1) - a),
            F(slice(a, -1, 0, -1, 2) - slice(a, -1, 1, kiln::end, 2)), F(sum(slice(a + b, -1, n, kiln::end, k + 1), axes)),
            F(slice(slice(correlate(correlate(a, {1, 2, 1}, -2, edge), taps, -1, edge), -2, 0, kiln::end, 2), -1, n, kiln::end, k + 1)),
            F(flip(a, -2) * b), F(slice(a, -2, n, kiln::end, k + 1) + 1), F(slice(correlate(a, taps, -2, edge), -2, 0, kiln::end, 2)),
            F(resize(a, {a.extent(axis) / 2}, {axis})), F(resize(a, {a.extent(-2) / 2}, {-2}, kiln::interp::nearest)),
            F(resize(a, {a.extent(axis) * (k + 1)}, {axis})), F(where(iota(a, axis) % 2 == 0, kiln::cast<std::uint8_t>(a), 7)),
            F(roll(a, d, axis) + b), F(diff(a, axis))}},
        {family::stencil, second::broadcasts, {
            F(correlate(correlate(a, {1, 2, 1}, -2, edge), taps, -1, edge)), F(neighbor(a, -1, d, edge) - neighbor(neighbor(a, -2, k, edge), -1, -1, edge)),
            F(materialize(correlate(kiln::cast<std::uint8_t>(a), taps, axis, edge))),
            F(correlate(correlate(kiln::cast<std::uint8_t>(a), taps, 0, edge), {1, 4, 6, 4, 1}, 1, edge) / 16),
            F(neighbor(materialize(kiln::cast<int>(kiln::cast<std::int8_t>(a)) * (254 + k) + d), axis, 1, edge)),
            F(correlate(materialize(kiln::cast<int>(kiln::cast<std::uint8_t>(a)) * (127 * k + l) - d), taps, axis, edge))}},
        {family::order, second::alike, {
            F(sort(a, axis)), F(argsort(a, axis)), F(fuzz::part(k, top_k(a, m, axis))), F(median(a, axes)), F(a - median(a, axis, kiln::keepdims)),
            F(median(kiln::stack({neighbor(a, axis, -1, edge), a, b}, 0), 0)), F(fuzz::part(k, sort_by(a, axis, b)))}},
        {family::order, second::taps, {F(searchsorted(sort(b), a))}},
        {family::position, second::indices, {
            F(scatter(a, b, take(a, b + 1, axis, edge), axis)), F(scatter(a, b % a.extent(axis), c, axis)),
            F(scatter_add(a, b % a.extent(axis), take(flip(a, axis), b, axis, edge), axis)),
            F(gather(a, {b, flip(b, 0) - 1}, edge)), F(gather(a, {b % a.extent(0), b & k})),
            F(map_coordinates(a, {b * 0.25}, kiln::interp::bilinear, edge)),
            F(map_coordinates(a, {b * 0.5F, flip(b, 0) * 0.25F}, kiln::interp::nearest, edge))}},
        {family::position, second::alike, {
            F(scatter(a, kiln::arange(length) * 7 % a.extent(axis), take(b, kiln::arange(length), axis, edge), axis)),
            F(scatter_add(a, floor_divide(kiln::arange(a.extent(axis)), k), b, axis)), F(bincount(kiln::cast<std::uint8_t>(a), 254 + k)),
            F(bincount(kiln::cast<int>(a) % m, m, b)), F(segment_sum(a, kiln::arange(a.extent(0)) * 5 % m, m)),
            F(take_along_axis(a, kiln::cast<int>(b) % a.extent(axis) - k + 1, axis)),
            F(take_along_axis(a, argmax(b, axis, kiln::keepdims), axis))}},
        {family::loop, second::broadcasts, {
            F(fuzz::repeated(g, a, 0, n)), F(fuzz::repeated(g, a, k, m + 2)), F(fuzz::fed(g, b, a, m)),
            F(fuzz::part(k, fuzz::alternated(g, a, b, n + 1))), F(fuzz::indexed(g, a, m, axis)),
            F(fuzz::part(k, fuzz::driven(g, a, b, n))),
            F(fuzz::part(k, fuzz::repeated_while(g, a, b, m, fuzz::tested::each))), F(std::get<0>(fuzz::repeated_while(g, a, 3, n, fuzz::tested::each))),
            F(fuzz::part(k, fuzz::repeated_while(g, a, b, n, fuzz::tested::all))),
            F(fuzz::part(k, fuzz::repeated_while(g, a, b, m, fuzz::tested::lines, axis))), F(cumprod(a, axis))}},
        {family::loop, second::alike, {
            F(fuzz::part(k, fuzz::decayed(a, axis))), F(fuzz::part(k, fuzz::delay_line(a, b, axis))),
            F(fuzz::part(k, fuzz::scanned(g, a, kiln::stack({a, b, a}, axis), axis))),
            F(flip(std::get<1>(fuzz::decayed(flip(a, axis), axis)), axis))}},
        {family::loop, second::sequence, {
            F(fuzz::part(k, fuzz::scanned(g, a, b, 0))), F(fuzz::part(k, fuzz::scanned(g, select(b, 0, 0), flip(b, 0), 0)))}},
        {family::loop, second::taps, {F(fuzz::part(k, fuzz::scanned(g, a, b, 0))), F(fuzz::part(k, fuzz::chased(a, b, m + 2)))}},
        {family::derivative, second::ancestor, {
            F(grad(a, b)), F(grad(mean(a * a), b)), F(vjp(a, c, b)), F(vjp(a, cos(a * 5), b)), F(jvp(a, b, k)),
            F(jvp(a, b, cos(b * 7))), F(jacobian(a, b)), F(stop_gradient(a) * a)}}};
}

constexpr std::string_view slot_names[slot_count] = {
    "a", "b", "c", "g", "axis", "axes", "order", "offsets", "taps", "k", "l", "d", "n", "m", "i", "j", "length", "shape", "edge", "T"};
// clang-format on

}  // namespace

std::vector<std::string_view> tokens_of(std::string_view text) {
    const auto is_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == ':'; };
    std::vector<std::string_view> tokens;
    for (std::size_t first = 0, stop = 1; first < text.size(); first = stop++) {
        while (is_word(text[first]) && stop < text.size() && is_word(text[stop])) ++stop;
        tokens.push_back(text.substr(first, stop - first));
    }
    return tokens;
}

int form_named(std::string_view text) {
    return static_cast<int>(std::ranges::find(all_forms(), text, &form::text) - all_forms().begin());
}

int slot_named(std::string_view token) {
    const auto* const found = std::ranges::find(slot_names, token);
    return found == std::end(slot_names) ? -1 : static_cast<int>(found - slot_names);
}

const std::vector<form>& all_forms() {
    static const std::vector<form> forms = [] {
        std::vector<form> all;
        for (const section& s : sections())
            for (form f : s.forms) {
                f.family = s.family, f.second = s.second;
                const std::vector<std::string_view> tokens = tokens_of(f.text);
                for (int i = 0; i < slot_count; ++i)
                    if (std::ranges::count(tokens, slot_names[i]) > 0)
                        f.slots.push_back(static_cast<slot>(i));
                all.push_back(f);
            }
        return all;
    }();
    return forms;
}

}  // namespace fuzz
