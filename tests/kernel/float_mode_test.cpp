// A call rounds to nearest and never traps, whatever mode its threads are in.
#include <array>
#include <cfenv>
#include <cstdint>
#include <kiln/kiln.hpp>
#include <limits>
#include <thread>
#include <vector>

#include "support/test.hpp"

namespace {

using kiln::value;

constexpr std::array directed_roundings{FE_DOWNWARD, FE_UPWARD, FE_TOWARDZERO};

/// The nearest floats to these fractions lie above and below them.
constexpr float one_third = 0x1.555556p-2F, five_sixths = 0x1.aaaaaap-1F;

constexpr kiln::kernel divide{[](value a, value b) { return a / b; }};

/// Rounds one way, and traps all that the platform can.
void set_odd_mode(int rounding) {
    std::fesetround(rounding);
#if defined(__GLIBC__)
    std::feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(FE_ALL_EXCEPT);
#endif
}

std::array<int, 2> rounding_and_traps() {
#if defined(__GLIBC__)
    return {std::fegetround(), fegetexcept()};
#else
    return {std::fegetround(), 0};
#endif
}

/// Calls `work` in an odd mode, which it must leave as it was.
void in_odd_mode(int rounding, auto work) {
    set_odd_mode(rounding);
    const auto before = rounding_and_traps();
    work();
    const auto after = rounding_and_traps();
    std::fesetenv(FE_DFL_ENV);
    CHECK(before == after);
}

/// Runs each task on a new thread, in the mode that `prepare` sets.
struct threads_with_own_mode {
    void (*prepare)();
    int tasks_run = 0;

    static int concurrency() { return 2; }

    void run(int count, auto task) {
        for (int i = 0; i < count; ++i, ++tasks_run) {
            std::thread([&] {
                prepare();
                task(i);
            }).join();
        }
    }
};

}  // namespace

TEST_CASE("a kernel rounds to nearest, and its idle lanes do not trap") {
    constexpr kiln::kernel k{[](value bytes, value x) {
        return std::tuple{bytes / 255.0F, sqrt(x), kiln::saturate<short>(x / 12), log(x - 7)};
    }};
    const std::vector<std::uint8_t> bytes(3, 255);
    const std::vector<float> nines(3, 9);
    std::vector<float> ones(3), roots(3), logs(3);
    std::vector<short> rounded(3);
    for (const int rounding : directed_roundings) {
        in_odd_mode(rounding, [&] { k.into(ones, roots, rounded, logs)(bytes, nines); });
        CHECK(ones == std::vector<float>(3, 1));
        CHECK(roots == std::vector<float>(3, 3));
        CHECK(rounded == std::vector<short>(3, 1));
        CHECK(kiln::is_close(logs[2], 0.69314718F, 2e-7F, 0.0F));
    }
}

TEST_CASE("a call that is inlined stays between the changes of mode") {
    const volatile float one = 1;
    const std::array<float, 3> a{one, 5 * one, one}, b{3, 6, 0};
    for (const int rounding : directed_roundings) {
        std::array<float, 3> quotients{};
        in_odd_mode(rounding, [&] { divide.into(quotients)(a, b); });
        CHECK(quotients == std::array{one_third, five_sixths, std::numeric_limits<float>::infinity()});
    }
}

TEST_CASE("a call that fails gives the mode back") {
    const std::vector<float> two(2), three(3);
    bool has_failed = false;
    in_odd_mode(FE_UPWARD, [&] {
        try {
            divide(two, three);
        } catch (const kiln::error&) {
            has_failed = true;
        }
    });
    CHECK(has_failed);
}

TEST_CASE("an executor's threads take the call's mode") {
    const std::vector<float> ones(1 << 20, 1), threes(1 << 20, 3);
    threads_with_own_mode workers{[] { set_odd_mode(FE_DOWNWARD); }};
    const auto thirds = divide.on(workers)(ones, threes);
    CHECK(workers.tasks_run > 1);
    CHECK((thirds(0) == one_third && thirds(thirds.size() - 1) == one_third));
}

#if defined(__x86_64__)
TEST_CASE("subnormals follow the caller, on any thread") {
    constexpr unsigned usual = 0x1F80, flushing = usual | 0x8000;
    const std::vector<float> tiny(1 << 20, 0x1p-126F), twos(1 << 20, 2);

    threads_with_own_mode flushing_workers{[] { __builtin_ia32_ldmxcsr(flushing); }};
    CHECK(divide.on(flushing_workers)(tiny, twos)(0) == 0x1p-127F);

    threads_with_own_mode usual_workers{[] { __builtin_ia32_ldmxcsr(usual); }};
    __builtin_ia32_ldmxcsr(flushing);
    std::fesetround(FE_UPWARD);
    const auto flushed = divide.on(usual_workers)(tiny, twos);
    std::fesetenv(FE_DFL_ENV);
    CHECK(flushed(0) == 0);
    CHECK((flushing_workers.tasks_run > 1 && usual_workers.tasks_run > 1));
}
#endif

TEST_CASE("vector_loop rounds to nearest, and its spare lanes do not trap") {
    const std::vector<float> a{1, 5, 1}, b{3, 6, 2};
    for (const int rounding : directed_roundings) {
        auto quotients = kiln::zeros<float>(kiln::shape(3));
        const auto body = [](auto, auto x, auto y) { return x / y; };
        in_odd_mode(rounding, [&] { kiln::vector_loop(kiln::window_of(quotients), body, quotients, a, b); });
        CHECK((quotients(0) == one_third && quotients(1) == five_sixths && quotients(2) == 0.5F));
    }
}
