// How far one element of a pointwise operation may be from the interpreter's, given how far its operands may
// be.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "fuzz/trial.hpp"
#include "kiln/ir/interpret.hpp"

namespace fuzz {

inline constexpr double anything = std::numeric_limits<double>::infinity();

/// Of the type that `e` is computed in.
struct float_limits {
    double epsilon, least, most;

    explicit float_limits(element e) : float_limits(e == element::f64 ? of<double>() : of<float>()) {}

    /// At least one unit in the last place of `x`.
    double ulp(double x) const { return std::max(std::abs(x) * epsilon, least); }

private:
    float_limits(double e, double l, double m) : epsilon(e), least(l), most(m) {}
    template <class T>
    static float_limits of() {
        return {std::numeric_limits<T>::epsilon(), std::numeric_limits<T>::denorm_min(),
                std::numeric_limits<T>::max()};
    }
};

struct uncertain {
    detail::word bits = 0;
    double slack = 0;
    bool has_loose_zero = false;  // if it is zero, it may have either sign

    double real() const { return detail::real_of(bits); }
};

/// The documented accuracy, or 0 where the result is correctly rounded.
inline int documented_ulps(ir::opcode code) {
    using enum ir::opcode;
    if (code == pow || code == tan || code == erf || code == erfc) return 4;
    return code >= rsqrt && code < cast && code != sqrt ? 2 : 0;
}

/// Whether even exact operands leave room.
inline bool has_own_slack(ir::opcode code) {
    using enum ir::opcode;
    return documented_ulps(code) > 0 || code == multiply || code == divide || code == floor_divide;
}

/// The ends of an operand's range, and the zeros inside it. Between these, most functions are monotonic.
class probes {
public:
    probes(const uncertain& x, element e) {
        if (x.slack == 0) {
            words_[count_++] = x.bits;
            if (x.has_loose_zero && x.real() == 0) words_[count_++] = x.bits ^ INT64_MIN;
            return;
        }
        // One more unit, so that rounding the ends does not narrow the range.
        const double reach = x.slack + float_limits(e).ulp(std::abs(x.real()) + x.slack);
        for (const double end : {x.real() - reach, x.real() + reach})
            words_[count_++] = detail::round_to(detail::computed_as(e), detail::word_of(end));
        if (std::abs(x.real()) <= reach) words_[count_++] = 0, words_[count_++] = INT64_MIN;
    }

    const detail::word* begin() const { return words_; }
    const detail::word* end() const { return words_ + count_; }

private:
    detail::word words_[4] = {};
    int count_ = 0;
};

/// The largest change of `result` over the operands' ranges.
inline double carried_slack(ir::opcode code, element from, element to, detail::word result, uncertain a,
                            uncertain b) {
    using enum ir::opcode;
    const auto at = [&](detail::word x, detail::word y) {
        return detail::pointwise_result(code, from, to, x, y, 0);
    };
    const probes left(a, from), right(b, from);
    if (a.slack + b.slack > 0) {
        if (code == sin || code == cos) return a.slack;
        if (code == equal || code == not_equal)
            return std::abs(a.real() - b.real()) <= a.slack + b.slack ? anything : 0;
        if (code == pow && b.slack > 0 && a.real() <= a.slack) return anything;
        if (code == tan || code == remainder) {
            // These rise through a period, and then jump.
            const double low = detail::real_of(left.begin()[0]), high = detail::real_of(left.begin()[1]);
            if (b.slack > 0 || !(high - low < (code == tan ? 1 : std::abs(b.real()) / 2)) ||
                detail::real_of(at(left.begin()[0], b.bits)) > detail::real_of(at(left.begin()[1], b.bits)))
                return anything;
        }
    }
    double most = 0;
    for (const detail::word x : left)
        for (const detail::word y : right) {
            const detail::word other = x == a.bits && y == b.bits ? result : at(x, y);
            if (other == result) continue;
            if (!detail::is_float(to)) return anything;
            if (detail::is_nan_word(other) && detail::is_nan_word(result)) continue;
            const double change = std::abs(detail::real_of(other) - detail::real_of(result));
            most = std::isnan(change) ? anything : std::max(most, change);
        }
    return most;
}

/// For any operation but `where`. An integer's slack is 0 or `anything`.
inline double pointwise_slack(ir::opcode code, element from, element to, detail::word result, uncertain a,
                              uncertain b) {
    using enum ir::opcode;
    if (a.slack == anything || b.slack == anything) return anything;
    if (!detail::is_float(from)) return 0;
    double slack = carried_slack(code, from, to, result, a, b);
    if (!detail::is_float(to) || !has_own_slack(code) || code == floor_divide) return slack;

    // A product may be fused into a sum, and is then not rounded. Some quotients and powers become products.
    const float_limits limits(to);
    const double x = detail::real_of(result);
    if (!std::isfinite(x)) {
        const bool overflows =
            std::isinf(x) && std::isfinite(a.real()) && std::isfinite(b.real()) && b.real() != 0;
        return overflows ? anything : slack;
    }
    const bool is_tiny =
        std::abs(x) * limits.epsilon * limits.epsilon < limits.least && a.real() != 0 && b.real() != 0;
    const bool is_rounded = code == multiply && (slack > 0 || std::fma(a.real(), b.real(), -x) != 0);
    if (is_rounded || is_tiny) slack += limits.ulp(std::abs(x) + slack);
    // The interpreter's own rounding is one more.
    if (documented_ulps(code) > 0) slack += (documented_ulps(code) + 1) * limits.ulp(std::abs(x) + slack);
    return slack > 0 && std::abs(x) + slack > limits.most ? anything : slack;
}

}  // namespace fuzz
