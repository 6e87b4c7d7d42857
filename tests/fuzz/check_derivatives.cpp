#include "fuzz/check_derivatives.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>

#include "fuzz/call_memory.hpp"
#include "fuzz/forms.hpp"
#include "fuzz/traced.hpp"
#include "kiln/ir/verify.hpp"
#include "kiln/passes/simplify.hpp"

namespace fuzz {
namespace {

using arrays = std::vector<ir::array>;

/// The seeds of the two forms that this check adds to a program.
double direction_at(double x) { return std::cos(x * 7); }
double weight_at(double y) { return std::cos(y * 5); }

program in_doubles(program p) {
    p.results.resize(1);
    prune(p);
    for (argument& x : p.arguments) {
        const element old = x.type;
        if (x.kind != argument_kind::size) x.type = element::f64;
        if (!traced(p).is_valid) x.type = old;
    }
    return p;
}

/// Returns false, and leaves `p` as it is, if kiln refuses that derivative.
bool add_derivative(program& p, std::string_view text, const term& x) {
    step s{form_named(text)};
    s[slot::a] = {p.results[0]}, s[slot::b] = {x};
    p.results.push_back({term_kind::step, static_cast<int>(p.steps.size())}), p.steps.push_back(s);
    if (traced(p).is_valid) return true;
    p.results.pop_back(), p.steps.pop_back();
    return false;
}

bool has_narrow_floats(ir::function f) {
    for (const ir::operation op : f.body().operations())
        if (op.result_count() > 0 && detail::is_float(op.result().element()) &&
            op.result().element() != element::f64)
            return true;
    return false;
}

bool has_stairs(ir::function f) {
    using enum ir::opcode;
    for (const ir::operation op : f.body().operations())
        if ((op.code() >= floor && op.code() <= trunc) || op.code() == floor_divide) return true;
    return false;
}

bool have_close_pair(std::vector<double> slopes) {
    std::ranges::sort(slopes);
    const auto are_close = [](double a, double b) { return b - a <= 1e-3 * std::abs(a) + 1e-4; };
    return std::ranges::adjacent_find(slopes, are_close) != slopes.end();
}

/// The results are `y`, its `jvp` and perhaps its `vjp`, in argument `k`.
class derivative_check {
public:
    derivative_check(const trial& t, int k, tally& seen, void (*change)(ir::module&))
        : made_(t.program), k_(k), seen_(seen) {
        // Small integers make good indices, and positive floats lie in the domain of more functions.
        const call_memory whole(t.program, {t.call.seed, data_kind::whole}, made_.results);
        for (const placed_array& x : whole.inputs) inputs_.push_back(x.read());
        const call_memory fractions(t.program, {t.call.seed, data_kind::fractions}, made_.results);
        for (std::size_t i = 0; i < inputs_.size(); ++i) {
            if (!detail::is_float(inputs_[i].type().element)) continue;
            inputs_[i] = fractions.inputs[i].read();
            for (index n = 0; n < inputs_[i].size(); ++n) {
                const double x = inputs_[i].get<double>(n) + 0.001 * std::sin(static_cast<double>(n + 1));
                inputs_[i].set(n, t.call.seed % 2 == 0 ? x : 0.1 + std::abs(x) / 4);
            }
        }
        for (const ir::value x : made_.module.entry().body().arguments()) order_.push_back(x.id());
        if (change != nullptr) change(made_.module);
        kiln::passes::simplify(made_.module);
        is_narrow_ = has_narrow_floats(made_.module.entry()), has_stairs_ = has_stairs(made_.module.entry());
    }

    std::string fault(bool has_cut) {
        if (!ir::verify(made_.module)) return std::string(made_.module.error());
        try {
            here_ = moved_by(0);
            const std::string found = is_narrow_ || has_cut ? "" : fault_in_slopes();
            return found.empty() && here_.size() > 2 ? fault_in_transpose() : found;
        } catch (const kiln::error& e) {
            if (std::string_view(e.what()).find(": index ") == std::string_view::npos) throw;
            return {};
        }
    }

private:
    arrays moved_by(double step) {
        arrays moved = inputs_, ordered;
        for (index i = 0; i < moved[k_].size(); ++i)
            moved[k_].set(i, inputs_[k_].get<double>(i) + step * direction_at(inputs_[k_].get<double>(i)));
        for (const int id : order_) ordered.push_back(moved[id]);
        const auto results = ir::interpret(made_.module, ordered, made_.integers);
        return {results.begin(), results.end()};
    }

    /// Any step may hit a jump or drown in rounding, so a slope is wrong only if each of them says so. Two
    /// of them must also agree, which they do not where the function swings faster than any.
    std::string fault_in_slopes() {
        const ir::array &y = here_[0], &given = here_[1];
        std::vector<index> doubted;
        for (index i = 0; i < y.size(); ++i)
            if (std::isfinite(y.get<double>(i)) && std::isfinite(given.get<double>(i))) doubted.push_back(i);
        seen_["slopes"] += static_cast<double>(y.size());
        seen_["finite slopes"] += static_cast<double>(doubted.size());
        std::vector<std::vector<double>> measured(y.size());
        for (const double step : {1e-6, 1e-8, 1e-4, 1e-10}) {
            if (doubted.empty()) break;
            const ir::array ahead = moved_by(step)[0], behind = moved_by(-step)[0];
            std::erase_if(doubted, [&](index i) {
                const double own = y.get<double>(i), right = (ahead.get<double>(i) - own) / step,
                             left = (own - behind.get<double>(i)) / step, slope = (left + right) / 2;
                const double allowed =
                    std::abs(right - left) + 1e-5 * std::abs(slope) + 1e-7 + 1e-15 * std::abs(own) / step;
                measured[i].push_back(slope);
                // The stairs of a `floor` may be finer than any of the steps, and then look like a slope.
                return (has_stairs_ && given.get<double>(i) == 0) ||
                       !(std::abs(given.get<double>(i) - slope) > allowed);
            });
        }
        std::erase_if(doubted, [&](index i) { return !have_close_pair(measured[i]); });
        std::ostringstream fault;
        if (!doubted.empty()) {
            const index i = doubted[0];
            fault << "element " << i << " of the jvp in x" << k_ << " is " << given.get<double>(i) << ", not "
                  << (moved_by(1e-6)[0].get<double>(i) - y.get<double>(i)) / 1e-6;
        }
        return fault.str();
    }

    std::string fault_in_transpose() {
        double scale = 1;
        const auto dot = [&](const ir::array& derivative, const ir::array& at, double (*seed)(double)) {
            double total = 0;
            for (index i = 0; i < at.size(); ++i) {
                const double part = derivative.get<double>(i) * seed(at.get<double>(i));
                total += part, scale += std::abs(part) + 1e-3 * std::abs(at.get<double>(i));
            }
            return total;
        };
        const double forward = dot(here_[1], here_[0], weight_at),
                     backward = dot(here_[2], inputs_[k_], direction_at);
        seen_["transposes"] += std::isfinite(scale) && forward != 0 ? 1 : 0;
        std::ostringstream fault;
        if (std::abs(forward - backward) > (is_narrow_ ? 1e-3 : 1e-8) * scale)
            fault << "the vjp in x" << k_ << " gives " << backward << ", and the jvp " << forward;
        return fault.str();
    }

    traced made_;
    int k_;
    tally& seen_;
    arrays inputs_, here_;
    std::vector<int> order_;  // A function has its named arguments first.
    bool is_narrow_, has_stairs_;
};

}  // namespace

std::string check_derivatives(const trial& t, tally& seen, void (*change)(ir::module&)) {
    const program p = in_doubles(t.program);
    if (traced(p).results[0].element != element::f64) return {};
    const bool has_cut = std::ranges::any_of(
        p.steps, [](const step& s) { return all_forms()[s.form].text.starts_with("stop_gradient"); });
    for (int k = 0; k < std::ssize(p.arguments); ++k) {
        if (p.arguments[k].type != element::f64 || p.arguments[k].kind > argument_kind::number) continue;
        trial derived{t.seed, p, t.call};
        if (!add_derivative(derived.program, "jvp(a, b, cos(b * 7))", {term_kind::argument, k})) continue;
        add_derivative(derived.program, "vjp(a, cos(a * 5), b)", {term_kind::argument, k});
        if (std::string fault = derivative_check(derived, k, seen, change).fault(has_cut); !fault.empty())
            return fault;
    }
    return {};
}

}  // namespace fuzz
