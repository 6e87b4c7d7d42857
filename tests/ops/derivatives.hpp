// Traces a function of f64 tensors, and checks its derivatives against finite differences.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

#include "kiln/ir/interpret.hpp"
#include "kiln/ir/verify.hpp"
#include "kiln/ops/ops.hpp"
#include "kiln/passes/simplify.hpp"
#include "support/test.hpp"

namespace derivatives {

using kiln::value;
using shape = std::vector<kiln::index>;
using function = std::function<value(const value& x, const value& w)>;

/// No two elements are near, and all lie between 0.15 and 0.85.
inline kiln::ir::array sample(const shape& extents, int seed) {
    kiln::ir::type t(kiln::element::f64);
    for (const kiln::index n : extents) t.extents[t.rank++] = n;
    kiln::ir::array a(t);
    for (kiln::index i = 0; i < a.size(); ++i)
        a.set(i, 0.15 + 0.7 * std::fmod(0.6180339887 * static_cast<double>(i + 1) + 0.41421356 * seed, 1.0));
    return a;
}

/// Unequal weights in the shape of `y`.
inline value weights_for(const value& y) {
    value phase = kiln::cast<double>(0.7);
    for (int axis = 0; axis < y.rank(); ++axis) phase = phase * 1.7 + kiln::cast<double>(iota(y, axis));
    return cos(phase * 1.3);
}

inline double dot(const kiln::ir::array& a, const kiln::ir::array& b) {
    REQUIRE(a.type() == b.type());
    double total = 0;
    for (kiln::index i = 0; i < a.size(); ++i) total += a.get<double>(i) * b.get<double>(i);
    return total;
}

class trial {
public:
    trial(const function& f, const shape& first, const shape& second, bool has_constant_extents)
        : data_{sample(first, 1), sample(second, 2), sample(first, 5), sample(second, 7)} {
        kiln::detail::tracer tracer(module_);
        std::vector<value> in;
        for (const kiln::ir::array& a : data_) {
            kiln::detail::argument_info info{a.type().element, a.type().rank};
            for (int axis = 0; axis < kiln::max_rank; ++axis) {
                info.extents[axis] = has_constant_extents ? a.type().extents[axis] : kiln::detail::dynamic;
                integers_.push_back(a.type().extents[axis]);
            }
            in.push_back(tracer.argument(info));
        }
        const value y = f(in[0], in[1]), dy = weights_for(y);
        const auto [gx, gw] = vjp(y, dy, in[0], in[1]);
        tracer.finish({y, jvp(y, in[0], in[2]) + jvp(y, in[1], in[3]), dy, gx, gw});
        kiln::passes::simplify(module_);
        kiln::ir::verify(module_);
    }

    /// The `jvp` is the slope of the values, and the `vjp` is its transpose.
    void check() {
        constexpr double step = 1e-6;
        INFO(module_.error());
        REQUIRE(module_.error().empty());
        const auto here = moved_by(0), ahead = moved_by(step), behind = moved_by(-step);
        REQUIRE(here[1].type() == here[0].type());
        double scale = 1, miss = 0;
        for (kiln::index i = 0; i < here[0].size(); ++i) {
            const double slope = (ahead[0].get<double>(i) - behind[0].get<double>(i)) / (2 * step);
            scale = std::max({scale, std::abs(slope), std::abs(here[0].get<double>(i))});
            const double own = std::abs(here[1].get<double>(i) - slope);
            miss = std::isnan(own) ? INFINITY : std::max(miss, own);
        }
        CHECK(miss <= 1e-6 * scale);
        const double backward = dot(here[3], data_[2]) + dot(here[4], data_[3]);
        CHECK(std::abs(backward - dot(here[1], here[2])) <= 1e-10 * scale);
    }

    kiln::ir::module& module() { return module_; }

private:
    std::vector<kiln::ir::array> moved_by(double step) {
        std::vector<kiln::ir::array> moved = data_;
        for (std::size_t k = 0; k < 2; ++k)
            for (kiln::index i = 0; i < moved[k].size(); ++i)
                moved[k].set(i, data_[k].get<double>(i) + step * data_[k + 2].get<double>(i));
        return kiln::ir::interpret(module_, moved, integers_);
    }

    std::vector<kiln::ir::array> data_;  // two inputs, and a direction for each
    std::vector<kiln::index> integers_;
    kiln::ir::module module_;
};

/// The first derivatives of `f`, in both directions, as one function.
inline function differentiated(const function& f) {
    return [f](const value& x, const value& w) {
        const value y = f(x, w);
        const auto [gx, gw] = vjp(y, sin(y), x, w);
        return sum(gx * weights_for(gx)) + sum(gw * weights_for(gw)) + sum(jvp(y, x, x * x) * weights_for(y));
    };
}

inline void check(const char* source, const function& f, const shape& first, const shape& second,
                  bool is_always_constant = false) {
    INFO(source);
    for (const bool has_constant_extents : {true, is_always_constant}) {
        CAPTURE(first, second, has_constant_extents);
        trial(f, first, second, has_constant_extents).check();
        if (has_constant_extents != is_always_constant) continue;
        INFO("second derivatives");
        trial(differentiated(f), first, second, has_constant_extents).check();
        break;
    }
}

}  // namespace derivatives

/// An expression of `x` and `w`, whose shapes are the `first` and the `second` in scope.
#define DERIVES(...)                                                                                       \
    derivatives::check(                                                                                    \
        #__VA_ARGS__,                                                                                      \
        [&]([[maybe_unused]] const kiln::value& x, [[maybe_unused]] const kiln::value& w) -> kiln::value { \
            return __VA_ARGS__;                                                                            \
        },                                                                                                 \
        first, second, is_always_constant)
