// What the type of a kernel's lambda shows, and how it is run.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "kiln/ops/op_site.hpp"
#include "kiln/ops/param.hpp"

namespace kiln::KILN_DETAIL {

template <class T>
inline constexpr bool is_param = false;
template <fixed_name Name>
inline constexpr bool is_param<param<Name>> = true;

template <class P, class Plain = std::remove_cvref_t<P>>
concept body_parameter = (std::is_same_v<P, Plain> || std::is_same_v<P, const Plain&>) &&
                         (std::is_same_v<Plain, value> || std::is_same_v<Plain, size> || is_param<Plain>);

struct parameter_info {
    bool is_size;
    std::string_view name;  // of a `kiln::param`
};

template <class Result, class... Parameters>
struct body_signature {
    using result = std::remove_cvref_t<Result>;
    static constexpr bool is_valid = (body_parameter<Parameters> && ...) &&
                                     (std::is_same_v<std::remove_cvref_t<Parameters>, value> || ...);

    static constexpr list<parameter_info> parameters() {
        return {describe_one<std::remove_cvref_t<Parameters>>()...};
    }

    /// `arguments` has one value for each parameter.
    template <class Body>
    static constexpr result run(const list<value>& arguments) {
        return [&]<std::size_t... I>(std::index_sequence<I...>) {
            return Body{}(pass<std::remove_cvref_t<Parameters>>(arguments[I])...);
        }(std::index_sequence_for<Parameters...>{});
    }

private:
    template <class P>
    static constexpr parameter_info describe_one() {
        if constexpr (is_param<P>)
            return {false, P::name};
        else
            return {std::is_same_v<P, size>, {}};
    }

    template <class P>
    static constexpr P pass(const value& x) {
        if constexpr (std::is_same_v<P, size>)
            return {home_of(x), state_of(x).twin};
        else
            return x;
    }
};

template <class Result, class Body, class... Parameters>
body_signature<Result, Parameters...> signature_from(Result (Body::*)(Parameters...) const);
template <class Result, class Body, class... Parameters>
body_signature<Result, Parameters...> signature_from(Result (Body::*)(Parameters...));

template <class Body>
using signature_of = decltype(signature_from(&Body::operator()));

template <class Body>
concept has_signature = requires { &Body::operator(); };

/// A lambda without captures whose parameters are values (at least one), sizes and params.
template <class Body>
concept kernel_body = std::is_empty_v<Body> && std::is_default_constructible_v<Body> && has_signature<Body> &&
                      signature_of<Body>::is_valid;

/// Whether the kernel was given a pass: see `with_pass`.
template <class Body>
concept has_pass = requires { typename Body::users_pass; };

/// Whether the body returns a std::tuple, std::pair or std::array.
template <class Body>
concept returns_tuple =
    has_signature<Body> && requires { std::tuple_size<typename signature_of<Body>::result>::value; };

template <class Body>
constexpr value_list run_body(const list<value>& arguments) {
    using result = typename signature_of<Body>::result;
    value_list results;
    if constexpr (returns_tuple<Body>) {
        const result all = signature_of<Body>::template run<Body>(arguments);
        [&]<std::size_t... I>(std::index_sequence<I...>) {
            using std::get;
            (results.push_back(get<I>(all)), ...);
        }(std::make_index_sequence<std::tuple_size_v<result>>{});
    } else if constexpr (std::is_convertible_v<result, value>) {
        results.push_back(signature_of<Body>::template run<Body>(arguments));
    } else {
        static_assert(std::is_convertible_v<result, value>,
                      "kiln: a body returns a value or a std::tuple of values");
    }
    return results;
}

/// One argument of a call.
struct given_argument {
    value x;
    std::string_view name;
};

/// Keeps a call's named arguments in scope while its body runs, and matches its arguments to the parameters.
class call_scope {
public:
    constexpr call_scope(op_site& at, const list<given_argument>& given)
        : at_(&at), given_(&given), outer_(at.home()->bindings.size()) {
        for (const given_argument& argument : given) {
            if (argument.name.empty()) continue;
            if (find(argument.name) >= outer_) at.report("the arg \"", argument.name, "\" is given twice");
            if (rank_in(argument.x) != 0) at.report("the arg \"", argument.name, "\" is not a scalar");
            const value_state state = state_of(at.own(argument.x));
            bindings().push_back({argument.name, state});
        }
    }

    /// One value for each parameter. `enter(x, name)` gives what the body sees of the caller's `x`.
    template <class Enter>
    constexpr list<value> match(const list<parameter_info>& parameters, Enter enter) {
        list<value> positional;
        for (const given_argument& argument : *given_)
            if (argument.name.empty()) positional.push_back(argument.x);
        int wanted = 0;
        for (const parameter_info& parameter : parameters) wanted += parameter.name.empty() ? 1 : 0;
        list<value> matched;
        int next = 0;
        for (const parameter_info& parameter : parameters) {
            if (!parameter.name.empty()) {
                matched.push_back(enter(bound_to(parameter.name), parameter.name));
            } else if (next >= positional.size()) {
                matched.push_back(at_->report("an argument is missing: the kernel takes ", wanted, ", not ",
                                              positional.size()));
            } else if (const value& x = positional[next++]; !parameter.is_size) {
                matched.push_back(enter(x, parameter.name));
            } else if (state_of(x).has_twin && is_weak(x)) {
                matched.push_back(at_->own(x));
            } else {
                matched.push_back(
                    at_->report("argument ", next - 1, " is a kiln::size, so it must be an integer"));
            }
        }
        if (wanted < positional.size())
            at_->report("too many arguments: the kernel takes ", wanted, ", not ", positional.size());
        return matched;
    }

    constexpr void close() {
        for (int i = outer_; i < bindings().size(); ++i)
            if (!bindings()[i].is_used)
                at_->report("unknown arg \"", bindings()[i].name, "\": no kiln::param has that name");
        bindings().resize(outer_);
    }

private:
    constexpr list<binding>& bindings() const { return at_->home()->bindings; }

    constexpr int find(std::string_view name) const {
        int i = bindings().size() - 1;
        while (i >= 0 && bindings()[i].name != name) --i;
        return i;
    }

    constexpr value bound_to(std::string_view name) {
        const int i = find(name);
        if (i < 0) return at_->report("missing arg \"", name, "\"");
        bindings()[i].is_used = true;
        return {at_->home(), bindings()[i].state};
    }

    op_site* at_;
    const list<given_argument>* given_;
    int outer_;  // how many bindings the callers have
};

}  // namespace kiln::KILN_DETAIL
