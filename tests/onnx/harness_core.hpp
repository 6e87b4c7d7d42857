// The part of the harness that is compiled once, with a model's types erased.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace suite {

struct operand {
    /// ONNX's name for the element type, without an integer's width.
    const char* kind;
    int element_bytes;
    /// An open extent is -1.
    std::vector<std::int64_t> shape;
    bool is_output;
};

struct argument {
    void* data;
    const std::int64_t* shape;
};

struct model {
    std::vector<operand> operands;
    std::size_t workspace_bytes;
    void (*run)();
    void (*call)(void (*run)(), const argument* given, std::span<std::byte> workspace);
    std::function<std::size_t(const argument* given)> open_workspace_bytes = {};
};

/// The arguments are the model's position, rtol, atol, and a `.pb` file for each operand. Gives the exit
/// status.
int check(std::span<const model> models, bool may_allocate, int argc, char** argv);

}  // namespace suite
