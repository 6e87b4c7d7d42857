// Traces one expression over a fixed set of operands, interprets it, and gives the result as text.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstdio>
#include <initializer_list>
#include <string>
#include <vector>

#include "kiln/ir/interpret.hpp"
#include "kiln/ir/verify.hpp"
#include "kiln/ops/ops.hpp"
#include "kiln/passes/simplify.hpp"
#include "support/test.hpp"

namespace harness {

/// `f32(2,3) 1 2 3 4 5 6`, with five digits.
inline std::string show(const kiln::ir::array& a) {
    const kiln::ir::type& t = a.type();
    std::string out = std::string(kiln::detail::name_of(t.element)) + "(";
    for (int axis = 0; axis < t.rank; ++axis) out += (axis > 0 ? "," : "") + std::to_string(t.extents[axis]);
    out += ")";
    for (kiln::index i = 0; i < a.size(); ++i) {
        char digits[32];
        std::snprintf(digits, sizeof(digits), "%.5g", a.get<double>(i));
        out += ' ';
        if (t.element == kiln::element::u64)
            out += std::to_string(a.get<std::uint64_t>(i));
        else if (!kiln::detail::is_float(t.element))
            out += std::to_string(a.get<std::int64_t>(i));
        else
            out += std::isnan(a.get<double>(i)) ? "nan" : digits;
    }
    return out;
}

/// A module with its arguments' data.
class program {
public:
    explicit program(bool has_constant_extents) : has_constant_extents_(has_constant_extents) {}

    template <class T>
    kiln::value tensor(std::initializer_list<kiln::index> shape, std::initializer_list<T> elements) {
        kiln::ir::array data(kiln::ir::type(kiln::element_of<T>, shape));
        kiln::index at = 0;
        for (const T element : elements) data.set(at++, element);
        return add(data, false);
    }

    template <class T>
    kiln::value number(T x) {
        kiln::ir::array data{kiln::ir::type(kiln::element_of<T>)};
        data.set(0, x);
        return add(data, true);
    }

    kiln::size size(kiln::index n) {
        const kiln::value x = number(n);
        return {home_of(x), state_of(x).twin};
    }

    /// The result or the error, which must be the same after `simplify`.
    std::string outcome(const kiln::value& result) {
        tracer_.finish({result});
        const std::string traced = run();
        kiln::passes::simplify(module_);
        CHECK(run() == traced);
        return traced;
    }

    /// For derivatives, which have no meaning before `simplify`.
    std::string simplified_outcome(const kiln::value& result) {
        tracer_.finish({result});
        kiln::passes::simplify(module_);
        return run();
    }

    kiln::ir::function entry() { return module_.entry(); }

private:
    kiln::value add(const kiln::ir::array& data, bool is_number) {
        kiln::detail::argument_info info{data.type().element, data.type().rank};
        info.is_number = is_number;
        for (int axis = 0; axis < kiln::max_rank; ++axis) {
            info.extents[axis] = has_constant_extents_ ? data.type().extents[axis] : kiln::detail::dynamic;
            integers_.push_back(is_number && axis == 0 ? saturated(data) : data.type().extents[axis]);
        }
        arrays_.push_back(data);
        return tracer_.argument(info);
    }

    static kiln::index saturated(const kiln::ir::array& number) {
        const auto n = number.get<std::int64_t>(0);
        return n < 0 && number.type().element == kiln::element::u64 ? INT64_MAX : n;
    }

    std::string run() {
        try {
            kiln::ir::verify(module_);
            return show(kiln::ir::interpret(module_, arrays_, integers_)[0]);
        } catch (const kiln::error& e) {
            return e.what();
        }
    }

    bool has_constant_extents_;
    kiln::ir::module module_;
    kiln::detail::tracer tracer_{module_};
    std::vector<kiln::ir::array> arrays_;
    std::vector<kiln::index> integers_;
};

struct operands {
    program& p;
    kiln::value x = p.tensor<float>({2, 3}, {1, -2, 3, 4.5F, 0, -6});
    kiln::value row = p.tensor<float>({3}, {1, 2, 3});
    kiln::value column = p.tensor<float>({2, 1}, {10, 20});
    kiln::value d = p.tensor<double>({4}, {0.25, -1.5, 2.5, 7});
    kiln::value odd = p.tensor<float>({6}, {INFINITY, -INFINITY, NAN, 0x1p31F, 300, -1});
    kiln::value none = p.tensor<float>({0, 2}, {});
    kiln::value b = p.tensor<bool>({4}, {true, false, true, false});
    kiln::value s = p.tensor<std::int8_t>({4}, {-128, -1, 2, 127});
    kiln::value u = p.tensor<std::uint8_t>({4}, {0, 3, 200, 255});
    kiln::value i = p.tensor<std::int32_t>({4}, {INT32_MIN, -7, 7, 5});
    kiln::value j = p.tensor<std::int32_t>({4}, {-1, 2, -2, 0});
    kiln::value huge = p.tensor<std::uint64_t>({4}, {UINT64_MAX, 2, (1ULL << 53) + 1, 0});
    kiln::value cube = p.tensor<std::int16_t>({2, 2, 3}, {5, 1, 9, 2, 9, 0, 7, 3, 3, 8, 4, 6});
    kiln::value image = p.tensor<std::uint8_t>({2, 3}, {10, 200, 30, 255, 0, 90});
    kiln::value gain = p.number(2.5);
    kiln::value k3 = p.number(3);
    kiln::value k300 = p.number(300);
    kiln::value largest = p.number(UINT64_MAX);
    kiln::size two = p.size(2);
};

using expression = kiln::value (*)(const operands&);

inline std::string outcome(expression f, bool has_constant_extents) {
    program p(has_constant_extents);
    return p.outcome(f(operands{p}));
}

inline void check(expression f, const char* source, const char* expected) {
    INFO(source);
    CHECK(outcome(f, true) == expected);
    CHECK(outcome(f, false) == expected);
}

}  // namespace harness

/// The expression gives this result or error, with constant and with run-time extents, before and after the
/// passes.
#define GIVES(expected, ...)                                                                                 \
    harness::check(                                                                                          \
        [](const harness::operands& in) -> kiln::value {                                                     \
            [[maybe_unused]] const auto& [p, x, row, column, d, odd, none, b, s, u, i, j, huge, cube, image, \
                                          gain, k3, k300, largest, two] = in;                                \
            return __VA_ARGS__;                                                                              \
        },                                                                                                   \
        #__VA_ARGS__, expected)
