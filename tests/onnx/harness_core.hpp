// The part of the harness that is compiled once, with a model's types erased.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace suite {

struct operand {
    /// ONNX's name for the element type, without an integer's width.
    const char* kind;
    int element_bytes;
    std::vector<std::int64_t> shape;
    bool is_output;
};

struct model {
    std::vector<operand> operands;
    std::size_t workspace_bytes;
    void (*run)();
    void (*call)(void (*run)(), void* const* data, std::span<std::byte> workspace);
};

/// The arguments are the model's position, rtol, atol, and a `.pb` file for each operand. Gives the exit
/// status.
int check(std::span<const model> models, int argc, char** argv);

}  // namespace suite
