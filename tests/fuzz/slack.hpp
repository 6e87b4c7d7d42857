// A running error analysis: beside each value of the interpreter, a bound for each element. It allows what
// the docs allow (fused products, sums in any order, the functions' ULP), so exact arithmetic gets no slack
// at all.
#pragma once

#include "fuzz/oracle.hpp"
#include "fuzz/pointwise_slack.hpp"

namespace fuzz {

using reals = std::vector<double>;

struct bounded : expectation {
    bool has_loose_zeros = false;

    double slack_at(index i) const { return slack.empty() ? 0 : slack[i]; }
    double real_at(index i) const { return detail::real_of(word_at(values, i)); }
};

template <class Make>
ir::array array_like(const bounded& x, Make make) {
    ir::array made(detail::with_element(x.values.type(), element::f64));
    for (index i = 0; i < made.size(); ++i) word_at(made, i) = detail::word_of(make(i));
    return made;
}

inline ir::array interpret_one(ir::opcode code, const std::vector<ir::array>& operands, const ir::type& t,
                               const std::vector<index>& attributes) {
    ir::module m;
    const ir::function f = m.add_function("one");
    std::vector<ir::value> sources;
    for (const ir::array& x : operands) sources.push_back(f.add_argument(x.type()));
    const ir::builder b(f.body());
    b.ret({b.make(code, sources, t, attributes)});
    return std::move(ir::interpret(m, operands)[0]);
}

/// One operation on doubles. The interpreter does the indexing.
inline reals evaluate(ir::opcode code, const std::vector<ir::array>& operands, const ir::type& t,
                      const std::vector<index>& attributes) {
    const ir::array result = interpret_one(code, operands, detail::with_element(t, element::f64), attributes);
    reals all(result.size());
    for (index i = 0; i < result.size(); ++i) all[i] = detail::real_of(word_at(result, i));
    return all;
}

/// Where element `i` of a result of type `t` reads an operand that is broadcast to it.
inline index broadcast_position(const ir::type& operand, const ir::type& t, index i) {
    index position = 0, stride = 1;
    for (int back = 1; back <= operand.rank; i /= t.extents[t.rank - back++]) {
        if (operand.extents[operand.rank - back] > 1) position += i % t.extents[t.rank - back] * stride;
        stride *= operand.extents[operand.rank - back];
    }
    return position;
}

/// The greatest power of two that divides every finite element.
inline double quantum_of(const bounded& x) {
    int least = 1000;
    for (index i = 0; i < x.values.size(); ++i) {
        if (x.real_at(i) == 0 || !std::isfinite(x.real_at(i))) continue;
        const auto bits = static_cast<std::uint64_t>(word_at(x.values, i));
        least =
            std::min(least, std::ilogb(x.real_at(i)) - 52 + std::countr_zero(bits | std::uint64_t{1} << 52));
    }
    return std::ldexp(1, least);
}

class slack_finder {
public:
    slack_finder(ir::opcode code, std::vector<const bounded*> in, const bounded& out,
                 std::vector<index> attributes)
        : code_(code),
          in_(std::move(in)),
          out_(out),
          type_(out.values.type()),
          attributes_(std::move(attributes)) {}

    reals find() const {
        using enum ir::opcode;
        const bool is_real = detail::is_float(type_.element);
        if (code_ == scatter && !in_[0]->slack.empty()) return reals(out_.values.size(), anything);
        if (is_real && (code_ == sum || code_ == cumsum || (code_ == scatter && attributes_[1] != 0)))
            return of_sum();
        if (is_real && code_ == prod) return of_product();
        if (are_exact() && !(is_real && has_own_slack(code_))) return {};
        if (ir::is_pointwise(code_)) return of_pointwise();
        if (code_ == sort || code_ == argsort) return of_sort();
        if (code_ == foreign) return of_foreign();
        if (code_ == scatter) return total([](const bounded& x, index i) { return x.slack_at(i); });
        if (ir::is_reduction(code_)) return evaluate(amax, {slack_of(*in_[0])}, type_, attributes_);
        if (code_ == take && !in_[1]->slack.empty()) return reals(out_.values.size(), anything);
        std::vector<ir::array> moved;
        for (const bounded* x : in_)
            moved.push_back(code_ == take && !moved.empty() ? x->values : slack_of(*x));
        return evaluate(code_, moved, type_, attributes_);
    }

private:
    bool are_exact() const {
        return std::ranges::all_of(in_, [](const bounded* x) { return x->slack.empty(); });
    }

    static ir::array slack_of(const bounded& x) {
        return array_like(x, [&](index i) { return x.slack_at(i); });
    }

    template <class Term>
    reals total(Term term) const {
        std::vector<ir::array> operands;
        for (const bounded* x : in_) {
            const bool are_places = code_ == ir::opcode::scatter && operands.empty();
            operands.push_back(are_places ? x->values : array_like(*x, [&](index i) { return term(*x, i); }));
        }
        return evaluate(code_ == ir::opcode::prod ? ir::opcode::sum : code_, operands, type_, attributes_);
    }

    /// No element of a sorted line moves further than some key does, but any position may change.
    reals of_sort() const {
        const auto axis = static_cast<int>(attributes_[0]);
        const ir::type lines = detail::with_element(detail::with_extent(type_, axis, 1), element::f64);
        const ir::array most =
            interpret_one(ir::opcode::amax, {slack_of(*in_[0])}, lines, {detail::only_axis(axis)});
        reals slack = evaluate(ir::opcode::broadcast, {most}, type_, {});
        for (double& s : slack)
            if (s > 0 && code_ == ir::opcode::argsort) s = anything;
        return slack;
    }

    reals of_foreign() const {
        reals slack(out_.values.size());
        for (const bounded* x : in_)
            for (index i = 0; i < std::ssize(slack); ++i)
                if (x->slack_at(i) > 0) slack[i] = anything;
        return slack;
    }

    reals of_pointwise() const {
        reals slack(out_.values.size());
        for (index i = 0; i < std::ssize(slack); ++i) {
            uncertain x[3];
            for (std::size_t k = 0; k < in_.size(); ++k) {
                const ir::array& values = in_[k]->values;
                const index at =
                    values.size() == std::ssize(slack) ? i : broadcast_position(values.type(), type_, i);
                x[k] = {word_at(values, at), in_[k]->slack_at(at), in_[k]->has_loose_zeros};
            }
            slack[i] = code_ == ir::opcode::where
                           ? x[0].slack + x[x[0].bits != 0 ? 1 : 2].slack
                           : pointwise_slack(code_, in_[0]->values.type().element, type_.element,
                                             word_at(out_.values, i), x[0], x[1]);
        }
        return slack;
    }

    /// The most roundings that a term of a sum goes through.
    double depth_of_sum() const {
        constexpr double deepest_blocked_sum = 256;
        const auto count = static_cast<double>(in_[0]->values.size());
        if (code_ == ir::opcode::scatter) return count;
        if (code_ == ir::opcode::cumsum) return static_cast<double>(type_.extents[attributes_[0]]);
        return std::min(deepest_blocked_sum, count / static_cast<double>(out_.values.size()));
    }

    /// Nothing is rounded if every partial sum is representable.
    reals of_sum() const {
        const bool scatters = code_ == ir::opcode::scatter;
        if (out_.values.size() == 0 || (!scatters && in_[0]->values.size() == 0)) return {};
        const float_limits limits(type_.element);
        const double depth = depth_of_sum();
        const double quantum =
            scatters ? std::min(quantum_of(*in_[1]), quantum_of(*in_[2])) : quantum_of(*in_[0]);
        const double exact_up_to = quantum / limits.epsilon;
        const reals magnitudes = total([](const bounded& x, index i) {
            return std::isfinite(x.real_at(i)) ? std::abs(x.real_at(i)) : 0;
        });
        reals slack = are_exact() ? reals(magnitudes.size())
                                  : total([](const bounded& x, index i) { return x.slack_at(i); });
        for (index i = 0; i < std::ssize(slack); ++i) {
            if (slack[i] > 0 || magnitudes[i] > exact_up_to)
                slack[i] += depth * limits.ulp(magnitudes[i] + slack[i]);
            if (magnitudes[i] + slack[i] > limits.most)
                slack[i] = anything;
            else if (!std::isfinite(out_.real_at(i)))
                slack[i] = 0;
        }
        return slack;
    }

    /// Relative errors add up, and only the whole product can overflow or underflow.
    reals of_product() const {
        const float_limits limits(type_.element);
        const reals octaves =
            total([](const bounded& x, index i) { return std::log2(std::abs(x.real_at(i))); });
        reals slack = total([&](const bounded& x, index i) {
            return limits.epsilon + (x.slack_at(i) > 0 ? x.slack[i] / std::abs(x.real_at(i)) : 0);
        });
        for (index i = 0; i < std::ssize(slack); ++i) {
            const bool may_just_overflow =
                std::abs(octaves[i] - std::log2(limits.most)) <= 2 * slack[i] + 1e-9;
            if (may_just_overflow || !(slack[i] < 0.5))
                slack[i] = anything;
            else if (std::isfinite(out_.real_at(i)) && std::isfinite(octaves[i]))
                slack[i] = std::abs(out_.real_at(i)) * std::expm1(slack[i]) + limits.least;
            else
                slack[i] = 0;
        }
        return slack;
    }

    ir::opcode code_;
    std::vector<const bounded*> in_;
    const bounded& out_;
    ir::type type_;
    std::vector<index> attributes_;
};

}  // namespace fuzz
