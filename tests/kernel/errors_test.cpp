// A call that fails says why, and leaves its outputs and its donated tensors as they were.
#include <cstdlib>
#include <new>

#include "kernel/harness.hpp"

namespace {

using namespace harness;
using kiln::value;
using vector = kiln::tensor_of<float, 1>;

/// How many more blocks kiln is given; negative for no limit.
int blocks_left = -1;
int blocks_held = 0;

constexpr kiln::kernel pair{[](value x) { return std::tuple{x + 1, x + flip(materialize(x * 2))}; }};

}  // namespace

// Not inlined, so that g++ does not take the pairing of `new` with `free` for a mistake.
[[gnu::noinline]] void* operator new(std::size_t bytes, std::align_val_t alignment) {
    void* memory = nullptr;
    if (blocks_left == 0 || posix_memalign(&memory, static_cast<std::size_t>(alignment), bytes) != 0)
        throw std::bad_alloc();
    blocks_left -= blocks_left > 0 ? 1 : 0;
    ++blocks_held;
    return memory;
}
[[gnu::noinline]] void operator delete(void* memory, std::align_val_t) noexcept {
    --blocks_held;
    std::free(memory);
}

namespace {

/// The error of `call` when only its first `blocks` allocations succeed. It must free them.
template <class Call>
std::string error_after(int blocks, const Call& call) {
    const int held = blocks_held;
    blocks_left = blocks;
    std::string error = error_of(call);
    blocks_left = -1;
    CHECK(blocks_held == held);
    return error;
}

}  // namespace

TEST_CASE("an allocation may fail at any point") {
    constexpr int n = 100'000;
    const std::string no_tensor = "cannot allocate 400000 bytes";
    vector x = kiln::full(kiln::shape(n), 1.0F);
    vector out = kiln::full(kiln::shape(n), 7.0F);

    CHECK(error_after(0, [&] { kiln::zeros<float>(x.shape()); }) == no_tensor);
    CHECK(error_after(0, [&] { out = x; }) == no_tensor);
    CHECK(error_after(0, [&] { pair(x); }) == no_tensor);
    CHECK(error_after(1, [&] { pair(x); }) == no_tensor);
    CHECK(contains(error_after(2, [&] { pair(x); }), "cannot allocate"));  // the workspace
    CHECK(error_after(3, [&] { pair(x); }) == "no error");
    CHECK(contains(error_after(0, [&] { pair.into(x, out)(x); }), "cannot allocate"));
    // NOLINTBEGIN(bugprone-use-after-move): a call that fails takes nothing
    for (const int blocks : {0, 1})
        CHECK(contains(error_after(blocks, [&] { pair(std::move(x)); }), "cannot allocate"));
    CHECK(values(x) == numbers(n, 1));
    // NOLINTEND(bugprone-use-after-move)
    CHECK(values(out) == numbers(n, 7));
}

TEST_CASE("a bad output or workspace is refused") {
    vector x{1, 2, 3}, out{7, 7, 7}, shorter{7, 7};
    CHECK(error_of([&] { pair.into(out, shorter)(x); }) ==
          "into: the output has shape (2), but the result has shape (3)");
    CHECK(error_of([&] { pair.into(out, kiln::broadcast_to(kiln::slice(shorter, 0, 1), {3}))(x); }) ==
          "into: elements of the output of shape (3) overlap each other");
    CHECK(error_of([&] { pair.into(out, out)(x); }) == "into: outputs 0 and 1 overlap");

    const std::size_t needed = pair.into(x, out).plan(x).workspace_bytes();
    CHECK(error_of([&] { pair.with({}).into(x, out)(x); }) ==
          "with: the workspace has 0 bytes, but this call needs" + (" " + std::to_string(needed)));
    std::vector<float> memory(needed);
    const kiln::view inside(memory.data(), kiln::shape(3));
    CHECK(error_of([&] { pair.with(std::as_writable_bytes(std::span(memory))).into(x, out)(inside); }) ==
          "with: the workspace overlaps an argument or an output");
    CHECK(values(x) == numbers{1, 2, 3});
    CHECK(values(out) == numbers{7, 7, 7});
}

TEST_CASE("a tensor of constant shape is not used after a move") {
    using namespace kiln::literals;
    auto x = kiln::zeros<float>(kiln::shape(3_c));
    const auto taken = std::move(x);
    // NOLINTNEXTLINE(bugprone-use-after-move)
    CHECK(error_of([&] { kiln::copy(x); }) == "kernel: a tensor is used after it was moved from");
}
