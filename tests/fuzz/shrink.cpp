#include "fuzz/shrink.hpp"

#include <algorithm>

#include "fuzz/forms.hpp"
#include "fuzz/traced.hpp"

namespace fuzz {
namespace {

template <class Visit>
void each_term(program& p, Visit visit) {
    for (term& t : p.results) visit(t);
    for (step& s : p.steps)
        for (std::vector<term>& terms : s.slots)
            for (term& t : terms) visit(t);
}

/// Whether the step or argument was unused. If so, later ones are renumbered for its removal.
bool forget(program& p, const term& x) {
    bool is_used = false;
    each_term(p, [&](const term& t) { is_used = is_used || t == x; });
    if (!is_used) each_term(p, [&](term& t) { t.id -= t.kind == x.kind && t.id > x.id ? 1 : 0; });
    return !is_used;
}

class shrinker {
public:
    shrinker(trial failing, const checker& check) : best(std::move(failing)), check_(check) {}

    /// The call comes first, since its changes need no compiler.
    bool improve() {
        const int before = cuts_;
        simplify_call();
        shorten_extents();
        cut_steps();
        simplify_arguments();
        return cuts_ > before;
    }

    trial best;

private:
    template <class Change>
    bool attempt(Change change) {
        trial t = best;
        change(t);
        prune(t.program);
        if (const traced made(t.program);
            !made.is_valid || made.work > 2 * traced(best.program).work || check_(t).empty())
            return false;
        best = std::move(t), ++cuts_;
        return true;
    }

    /// `field` gives a part of a trial, whose simplest value is zero.
    template <class Field>
    void reset(Field field) {
        using type = std::remove_reference_t<decltype(field(best))>;
        if (field(best) != type{}) attempt([&](trial& t) { field(t) = type{}; });
    }

    void simplify_call() {
        reset([](trial& t) -> auto& { return t.call.threads; });
        reset([](trial& t) -> auto& { return t.call.data; });
        for (int i = 0; i < most_results; ++i) {
            reset([&](trial& t) -> auto& { return t.call.overlaps[i]; });
            reset([&](trial& t) -> auto& { return t.call.outputs[i]; });
        }
        for (int k = 0; k < most_arguments; ++k) reset([&](trial& t) -> auto& { return t.call.inputs[k]; });
    }

    void shorten_extents() {
        for (std::size_t i = 0; i < best.program.dimensions.size(); ++i)
            for (index cut = best.program.dimensions[i] - 1; cut > 0;)
                if (cut >= best.program.dimensions[i] ||
                    !attempt([&](trial& t) { t.program.dimensions[i] -= cut; }))
                    cut /= 2;
    }

    void cut_steps() {
        for (std::size_t i = 0; i < best.program.results.size() && best.program.results.size() > 1; ++i)
            attempt([&](trial& t) { t.program.results = {t.program.results[i]}; });
        for (int id = 0; id + 1 < std::ssize(best.program.steps); ++id)
            attempt([&](trial& t) { t.program.results = {{term_kind::step, id}}; });
        for (int id = static_cast<int>(best.program.steps.size()) - 1; id >= 0; --id)
            if (id < std::ssize(best.program.steps) && !bypass(id, slot::a) && !bypass(id, slot::b))
                make_argument(id);
        for (std::size_t id = 0; id < best.program.steps.size(); ++id)
            for (const slot name : {slot::b, slot::c}) {
                if (id >= best.program.steps.size()) break;
                const step& s = best.program.steps[id];
                if (!s[name].empty() && s[name][0].kind > term_kind::real &&
                    all_forms()[s.form].second == second::broadcasts)
                    attempt([&](trial& t) { t.program.steps[id][name] = {{term_kind::integer, 0, 2}}; });
            }
    }

    static void replace(program& p, int id, term with) {
        each_term(p, [&](term& t) { t = t == term{term_kind::step, id} ? with : t; });
    }

    bool bypass(int id, slot name) {
        const std::vector<term> operand = best.program.steps[id][name];
        return !operand.empty() && operand[0].kind > term_kind::real &&
               attempt([&](trial& t) { replace(t.program, id, operand[0]); });
    }

    /// Passes a tensor of the step's type in its place. A few elements may hide the fault, so it tries other
    /// data too.
    void make_argument(int id) {
        if (best.program.arguments.size() == most_arguments) return;
        const ir::type type = traced(best.program).steps[id];
        const auto change = [&](trial& t) {
            program& p = t.program;
            argument x{argument_kind::strided, type.element};
            for (const index n : std::span(type.extents, type.rank)) {
                const auto at = static_cast<int>(std::ranges::find(p.dimensions, n) - p.dimensions.begin());
                if (at == std::ssize(p.dimensions)) p.dimensions.push_back(n);
                x.extents.push_back({at});
            }
            replace(p, id, {term_kind::argument, static_cast<int>(p.arguments.size())});
            p.arguments.push_back(x);
        };
        for (int other = 0; other < 4; ++other)
            if (attempt([&](trial& t) { change(t), t.call.seed += other; })) return;
    }

    void simplify_arguments() {
        reset([](trial& t) -> auto& { return t.program.style; });
        for (std::size_t k = 0; k < best.program.arguments.size(); ++k)
            if (best.program.arguments[k].is_tensor() && best.program.arguments[k].type != element::f32)
                attempt([&](trial& t) { t.program.arguments[k].type = element::f32; });
    }

    const checker& check_;
    int cuts_ = 0;
};

}  // namespace

void prune(program& p) {
    for (int id = static_cast<int>(p.steps.size()) - 1; id >= 0; --id)
        if (forget(p, {term_kind::step, id})) p.steps.erase(p.steps.begin() + id);
    const bool needs_gain = std::ranges::any_of(
        p.steps, [](const step& s) { return all_forms()[s.form].second == second::gain; });
    for (int k = static_cast<int>(p.arguments.size()) - 1; k >= 0; --k)
        if (!(needs_gain && p.arguments[k].kind == argument_kind::named) &&
            forget(p, {term_kind::argument, k}))
            p.arguments.erase(p.arguments.begin() + k);
}

trial shrink(trial failing, const checker& check) {
    shrinker s(std::move(failing), check);
    while (s.improve()) continue;
    return s.best;
}

}  // namespace fuzz
