// What passes between the fuzzer and the kernels that it compiles and loads.
#pragma once

#include <cstddef>

namespace fuzz {

using index = std::ptrdiff_t;

/// `returned` makes new tensors, and donates the dense arguments.
enum class call_style { into, with_workspace, returned };

struct raw_array {
    void* data;
    index extents[8];
    index strides[8];  // in elements
};

struct raw_call {
    const raw_array *inputs, *outputs;
    int threads;
    std::byte* workspace_end;
};

using entry_point = void (*)(const raw_call&);

}  // namespace fuzz
