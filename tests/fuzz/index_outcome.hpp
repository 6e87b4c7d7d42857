// Whether a call must fail for a bad index, may fail for one, or must not.
#pragma once

#include <functional>
#include <set>
#include <stdexcept>
#include <string>

namespace fuzz {

struct index_outcome {
    std::set<std::string> errors;  // one for each bad index
    bool is_certain = false;       // Some bad index leads to a result, and not through a branch of `where`.
    bool is_undecided = false;     // Some index hangs on a rounding, so it may be any number.

    bool may_fail() const { return is_undecided || !errors.empty(); }

    /// What is wrong with a call: `if_it_fails()` after an error that is allowed, and else `call()` itself.
    std::string judge(
        const std::function<std::string()>& call,
        const std::function<std::string()>& if_it_fails = [] { return ""; }) const {
        try {
            const std::string fault = call();
            return is_certain ? "it does not fail with " + *errors.begin() : fault;
        } catch (const std::exception& e) {
            const std::string message = e.what();
            if (errors.contains(message) || (is_undecided && message.find(": index ") != std::string::npos))
                return if_it_fails();
            throw;
        }
    }
};

}  // namespace fuzz
