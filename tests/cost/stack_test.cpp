// A call takes at most 48 KiB of stack, with each of the things that it may keep there.
#include <pthread.h>

#include <algorithm>
#include <functional>

#include "kernel/harness.hpp"

namespace {

using namespace kiln::literals;
using harness::noise;
using kiln::index;
using kiln::shape;
using kiln::value;

/// The bytes of a thread's stack that `work` writes, or steps over.
index stack_touched_by(std::function<void()> work) {
    constexpr unsigned char unused = 0xA5;
    auto stack = kiln::full<unsigned char>(shape(1 << 20), unused);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    REQUIRE(pthread_attr_setstack(&attributes, stack.data(), stack.size()) == 0);
    const auto start = [](void* given) -> void* {
        (*static_cast<std::function<void()>*>(given))();
        return nullptr;
    };
    pthread_t thread{};
    REQUIRE(pthread_create(&thread, &attributes, start, &work) == 0);
    pthread_join(thread, nullptr);
    pthread_attr_destroy(&attributes);
    const unsigned char *first = stack.data(), *end = first + stack.size();
    return end - std::find_if(first, end, [](unsigned char byte) { return byte != unused; });
}

/// Tries sizes from one whose workspace is tiny, through those that just fit the stack, to a tiled one.
void check_stack(const std::function<void(index rows, index columns)>& call) {
    const index for_nothing = stack_touched_by([] {});
    index most = 0;
    for (const index columns : {5, 64, 600})
        for (index rows = 1; rows * columns < 400'000; rows += 1 + rows / 8) {
            if (rows == 1) call(rows, columns);  // The dynamic linker's stack is not kiln's.
            most = std::max(most, stack_touched_by([&] { call(rows, columns); }) - for_nothing);
        }
    CHECK(most > 1024);
    CHECK(most <= 48 * 1024);
}

auto ones(index rows, index columns) { return kiln::full<float>(shape(rows, columns), 1); }

TEST_CASE("reductions and tiles of a stepped view") {
    static constexpr kiln::kernel softmax_down{[](value x) {
        const auto e = exp(x - amax(x, 0, kiln::keepdims));
        return e / sum(e, -1, kiln::keepdims);
    }};
    check_stack([](index rows, index columns) {
        const auto x = ones(rows, 2 * columns);
        std::ignore = softmax_down(kiln::view(x.data(), shape(rows, columns), kiln::strides(2 * columns, 2)));
    });
}

TEST_CASE("borders, a gather and a transpose") {
    static constexpr kiln::kernel mixed{[](value x, value at) {
        const auto soft = materialize(correlate(x, {1, 2, 1}, 1, kiln::border::reflect));
        return std::tuple{transpose(soft), sum(take(soft, at, 1), 1)};
    }};
    check_stack([](index rows, index columns) {
        std::ignore = mixed(ones(rows, columns), noise<int>(shape(columns), 0, 4));
    });
}

TEST_CASE("many transposed operands") {
    static constexpr kiln::kernel twelve{[](value x) {
        value total = 0;
        for (int i = 0; i < 12; ++i) total = total + transpose(select(x, 0, i));
        return total;
    }};
    check_stack([](index rows, index columns) {
        const auto x = ones(rows, columns);
        std::ignore = twelve(kiln::view(x.data(), shape(12, rows, columns), kiln::strides(0, columns, 1)));
    });
}

TEST_CASE("a product and the work after it") {
    static constexpr kiln::kernel layer{
        [](value a, value b) { return relu(matmul(a, transpose(b)) - 1) * 2; }};
    check_stack(
        [](index rows, index columns) { std::ignore = layer(ones(rows, columns), ones(20, columns)); });
}

TEST_CASE("bands and long strips of totals, in a call that is too large for the cache") {
    static constexpr kiln::kernel both{
        [](value v, value m) { return std::tuple{matmul(v, m), softmax(m, -1)}; }};
    const auto v = ones(1, 600), m = ones(600, 4100);
    const auto call = [&] { std::ignore = both(v, m); };
    call();
    CHECK(stack_touched_by(call) - stack_touched_by([] {}) <= 48 * 1024);
}

}  // namespace
