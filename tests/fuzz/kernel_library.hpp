// Programs compiled as kernels into a shared library, and loaded.
#pragma once

#include <memory>

#include "fuzz/trial.hpp"

namespace fuzz {

class kernel_library {
public:
    /// `command` is a compiler and its flags, which must find kiln and this folder's parent.
    kernel_library(const std::vector<trial>& trials, const std::vector<std::string>& command);

    /// Why there is no library, or nothing.
    const std::string& error() const { return error_; }

    /// Those that the library has code for and the processor can run.
    const std::vector<std::string>& instruction_sets() const { return sets_; }

    /// Says what is wrong with kernel `i` on some instruction set, or nothing. `t` is any call of it.
    std::string check(std::size_t i, const trial& t) const;

private:
    std::shared_ptr<void> handle_;
    const entry_point* entries_ = nullptr;
    std::vector<std::string> sets_;
    std::string error_;
};

}  // namespace fuzz
