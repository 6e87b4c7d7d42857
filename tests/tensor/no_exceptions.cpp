// Built with -fno-exceptions: a bad shape and a failed allocation reach the handler.
#include <csetjmp>
#include <cstdio>
#include <cstring>
#include <new>

#include "kiln/tensor/subview.hpp"
#include "kiln/tensor/tensor.hpp"

void* operator new(std::size_t, std::align_val_t, const std::nothrow_t&) noexcept { return nullptr; }

namespace {

std::jmp_buf resume;
char reported[256];
float number = 0;
constexpr kiln::index big = kiln::index{1} << 32;

bool fails_with(const char* expected, void (*call)()) {
    reported[0] = '\0';
    if (setjmp(resume) == 0) call();
    if (std::strcmp(reported, expected) == 0) return true;
    std::fprintf(stderr, "got \"%s\", not \"%s\"\n", reported, expected);
    return false;
}

}  // namespace

int main() {
    kiln::set_error_handler([](const char* message) {
        std::snprintf(reported, sizeof(reported), "%s", message);
        std::longjmp(resume, 1);
    });
    const bool passes =
        fails_with("tensor: shape (2, -1) has a negative extent",
                   [] { kiln::zeros<float>(kiln::shape(2, -1)); }) &&
        fails_with("cannot allocate 24 bytes", [] { kiln::zeros<float>(kiln::shape(2, 3)); }) &&
        fails_with("view: the offsets of shape (4294967296) with strides (4294967296) overflow 64 bits",
                   [] { static_cast<void>(kiln::view(&number, kiln::shape(big), kiln::strides(big))); }) &&
        fails_with("broadcast_to: the size of shape (4294967296, 4294967296) overflows 64 bits",
                   [] { kiln::broadcast_to(kiln::view(&number, kiln::shape(1)), {big, big}); });
    return passes ? 0 : 1;
}
