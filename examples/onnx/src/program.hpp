// The kernel that is being written: its parameters, statements and results.
#pragma once

#include "term.hpp"

namespace importer {

/// How many numbers the importer will compute for a constant that may be an operand such as a shape.
inline constexpr index small_constant = 1024;

class program {
public:
    struct input {
        /// Among the model's inputs.
        index position;
        term value;
    };
    struct statement {
        std::string name, code;
        /// The operator that this ends, and the shape of its result.
        std::string comment;
    };

    program() = default;
    /// Terms point at their program.
    program(const program&) = delete;
    program& operator=(const program&) = delete;

    // Each `hint` may be any bytes. A name is made from it that is nothing else in C++ or in this program.
    term add_input(index position, element type, const dims& shape, const std::string& hint);
    index add_extent(const std::string& hint);
    /// One number is written in place, and more become a weight.
    term constant(std::shared_ptr<const array> numbers, const std::string& hint);
    term constant(array numbers, const std::string& hint);
    /// Names `x`, unless it is a name or a constant. `op` is for the comment, and is never text from the
    /// model.
    term let(const term& x, const std::string& hint, const std::string& op = "");

    /// Removes the inputs, weights and statements that no result needs. An input with an open extent stays.
    void drop_unused();
    /// Numbers the names of each kind from 0, without gaps. The last step: other terms keep the old names.
    void renumber();

    std::vector<input> inputs;
    /// Those that the inputs leave open.
    dims extents;
    std::vector<term> weights, results;
    std::vector<statement> statements;

private:
    std::string new_name(char kind, const std::string& hint);

    int names_ = 0;
};

}  // namespace importer
