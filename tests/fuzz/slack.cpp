// A running error analysis: beside each value of the interpreter, a bound for each element. It allows what
// the docs allow (fused products, sums in any order, the functions' ULP), so exact arithmetic gets no slack
// at all.
#include "fuzz/oracle.hpp"
#include "fuzz/pointwise_slack.hpp"

namespace fuzz {
namespace {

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

/// One operation on doubles. The interpreter does the indexing.
reals evaluate(ir::opcode code, const std::vector<ir::array>& operands, const ir::type& t,
               const std::vector<index>& attributes) {
    ir::module m;
    const ir::function f = m.add_function("one");
    std::vector<ir::value> sources;
    for (const ir::array& x : operands) sources.push_back(f.add_argument(x.type()));
    const ir::builder b(f.body());
    b.ret({b.make(code, sources, detail::with_element(t, element::f64), attributes)});
    const ir::array result = ir::interpret(m, operands)[0];
    reals all(result.size());
    for (index i = 0; i < result.size(); ++i) all[i] = detail::real_of(word_at(result, i));
    return all;
}

/// Where element `i` of a result of type `t` reads an operand that is broadcast to it.
index broadcast_position(const ir::type& operand, const ir::type& t, index i) {
    index position = 0, stride = 1;
    for (int back = 1; back <= operand.rank; i /= t.extents[t.rank - back++]) {
        if (operand.extents[operand.rank - back] > 1) position += i % t.extents[t.rank - back] * stride;
        stride *= operand.extents[operand.rank - back];
    }
    return position;
}

/// The greatest power of two that divides every finite element.
double quantum_of(const bounded& x) {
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
        const bool are_exact = std::ranges::all_of(in_, [](const bounded* x) { return x->slack.empty(); });
        if (is_real && (code_ == sum || code_ == cumsum)) return of_sum();
        if (is_real && code_ == prod) return of_product();
        if (are_exact && !(is_real && has_own_slack(code_))) return {};
        if (ir::is_pointwise(code_)) return of_pointwise();
        if (ir::is_reduction(code_)) return evaluate(amax, {slack_of(*in_[0])}, type_, attributes_);
        if (code_ == take && !in_[1]->slack.empty()) return reals(out_.values.size(), anything);
        std::vector<ir::array> moved;
        for (const bounded* x : in_)
            moved.push_back(code_ == take && !moved.empty() ? x->values : slack_of(*x));
        return evaluate(code_, moved, type_, attributes_);
    }

private:
    static ir::array slack_of(const bounded& x) {
        return array_like(x, [&](index i) { return x.slack_at(i); });
    }

    template <class Term>
    reals total(Term term) const {
        return evaluate(code_ == ir::opcode::prod ? ir::opcode::sum : code_, {array_like(*in_[0], term)},
                        type_, attributes_);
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

    /// Each term goes through at most `depth` roundings, and through none if every partial sum is
    /// representable.
    reals of_sum() const {
        constexpr double deepest_blocked_sum = 256;
        const bounded& x = *in_[0];
        if (x.values.size() == 0) return {};
        const float_limits limits(type_.element);
        const double depth = code_ == ir::opcode::cumsum
                                 ? static_cast<double>(type_.extents[attributes_[0]])
                                 : std::min(deepest_blocked_sum, static_cast<double>(x.values.size()) /
                                                                     static_cast<double>(out_.values.size()));
        const double exact_up_to = quantum_of(x) / limits.epsilon;
        const reals magnitudes =
            total([&](index i) { return std::isfinite(x.real_at(i)) ? std::abs(x.real_at(i)) : 0; });
        reals slack = x.slack.empty() ? reals(magnitudes.size()) : total([&](index i) { return x.slack[i]; });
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
        const bounded& x = *in_[0];
        const float_limits limits(type_.element);
        const reals octaves = total([&](index i) { return std::log2(std::abs(x.real_at(i))); });
        reals slack = total([&](index i) {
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

/// Which of two zeros these give is not promised.
bool loosens_zeros(ir::opcode code) {
    using enum ir::opcode;
    return code == minimum || code == maximum || code == cumsum || ir::is_reduction(code);
}

/// A `resolve_index` that has been replaced.
struct index_use {
    ir::value indices;
    index extent;
    bool reaches_result;
};

/// For each value, whether it leads to a result by some way other than a branch of `where`.
std::vector<bool> find_needed(ir::function f) {
    std::vector<bool> is_needed(store_of(f).values.size());
    for (const ir::operation op : f.body().operations_reversed()) {
        if (op.code() != ir::opcode::ret && !is_needed[op.result().id()]) continue;
        for (int i = 0; i < (op.code() == ir::opcode::where ? 1 : op.operand_count()); ++i)
            is_needed[op.source(i).id()] = true;
    }
    return is_needed;
}

/// Leaves negative indices counting from the end, and none failing.
std::vector<index_use> remove_index_errors(ir::function f) {
    using enum ir::opcode;
    const std::vector<bool> is_needed = find_needed(f);
    std::vector<index_use> uses;
    ir::walk(f, [&](ir::operation op) {
        if (op.code() != resolve_index) return;
        const ir::builder b(op);
        const ir::type t = op.result().type();
        const ir::value wide = b.make(saturate, {op.source(0)}, t);
        const ir::value from_end = b.make(add, {wide, b.make(size, {}, element::i64, {op.attribute(0)})}, t);
        const ir::value is_negative =
            b.make(less, {wide, b.constant(std::int64_t{0})}, detail::with_element(t, element::boolean));
        uses.push_back({op.source(0), op.attribute(0), is_needed[op.result().id()]});
        ir::replace(op, {b.make(where, {is_negative, from_end, wide}, t)});
    });
    return uses;
}

void add_bad_indices(index_outcome& outcome, const bounded& indices, index n, bool reaches_result) {
    for (index i = 0; i < indices.values.size(); ++i) {
        const auto at = indices.values.get<double>(i);
        if (indices.slack_at(i) > 0) {
            outcome.is_undecided = true;
        } else if (at < static_cast<double>(-n) || at >= static_cast<double>(n)) {
            outcome.errors.insert("take: index " + show(indices.values, i) +
                                  " is outside an axis of extent " + std::to_string(n));
            outcome.is_certain = outcome.is_certain || reaches_result;
        }
    }
}

}  // namespace

std::vector<expectation> expect(ir::module& m, const std::vector<ir::array>& arguments,
                                const std::vector<index>& integers, index_outcome& indices) {
    const ir::function f = m.entry();
    const std::vector<index_use> uses = remove_index_errors(f);
    std::vector<ir::value> results, all;
    for (int i = 0; i < f.terminator().operand_count(); ++i) results.push_back(f.terminator().source(i));
    f.terminator().erase();
    for (const ir::value x : f.body().arguments()) all.push_back(x);
    for (const ir::operation op : f.body().operations()) all.push_back(op.result());
    ir::builder(f.body()).ret(all);
    std::vector<ir::array> values = ir::interpret(m, arguments, integers);

    const detail::ir_store& store = store_of(m);
    detail::list<index> known(store.sizes.size());
    const detail::size_values size = detail::evaluate_sizes(store.sizes, integers.data(), known.data());
    std::vector<bounded> bounds(store.values.size());
    for (std::size_t n = 0; n < all.size(); ++n) {
        bounded& out = bounds[all[n].id()];
        out.values = std::move(values[n]);
        const ir::operation op = all[n].defining_op();
        if (!op || op.operand_count() == 0) continue;
        std::vector<const bounded*> in;
        for (int i = 0; i < op.operand_count(); ++i) in.push_back(&bounds[op.source(i).id()]);
        std::vector<index> attributes;
        // A border's fill is exact.
        for (int i = 0; i < op.attribute_count(); ++i)
            attributes.push_back(op.code() == ir::opcode::shift && i == 3 ? 0 : size(op.attribute(i)));
        out.slack = slack_finder(op.code(), in, out, attributes).find();
        const bool has_slack = std::ranges::any_of(out.slack, [](double s) { return s > 0; });
        if (!has_slack) out.slack.clear();
        out.has_loose_zeros =
            detail::is_float(all[n].element()) &&
            (has_slack || loosens_zeros(op.code()) || std::ranges::any_of(in, [](const bounded* x) {
                 return x->has_loose_zeros || !x->slack.empty();
             }));
    }
    for (const index_use& use : uses)
        add_bad_indices(indices, bounds[use.indices.id()], size(use.extent), use.reaches_result);
    std::vector<expectation> expected;
    for (const ir::value x : results) expected.push_back({bounds[x.id()].values, bounds[x.id()].slack});
    return expected;
}

}  // namespace fuzz
