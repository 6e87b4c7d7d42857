// A thread's floating-point mode: how it rounds, what traps, and whether it flushes subnormals.
#pragma once

#include <cfenv>
#include <cstdint>
#include <type_traits>

#include "kiln/simd/config.hpp"

namespace kiln::KILN_DETAIL {

/// The mode as the control register holds it, which is far quicker to read than <cfenv>'s. No access to
/// memory moves across the reading.
class float_control {
public:
    static KILN_INLINE float_control current() {
        float_control now;
#if defined(__x86_64__)
        asm volatile("stmxcsr %0" : "=m"(now.bits_) : : "memory");
#elif defined(__aarch64__)
        asm volatile("mrs %0, fpcr" : "=r"(now.bits_) : : "memory");
#endif
        return now;
    }

    /// Whether it is known to round to nearest and never trap.
    KILN_INLINE bool is_default() const { return is_known && (bits_ & rounding_and_traps) == default_bits; }

    KILN_INLINE bool is_known_to_equal(float_control other) const {
        return is_known && ((bits_ ^ other.bits_) & ~status_flags) == 0;
    }

private:
#if defined(__x86_64__)
    static constexpr bool is_known = true;
    static constexpr std::uint32_t rounding_and_traps = 0x7F80, default_bits = 0x1F80, status_flags = 0x3F;
    std::uint32_t bits_;
#elif defined(__aarch64__)
    static constexpr bool is_known = true;
    static constexpr std::uint64_t rounding_and_traps = 0xC09F00, default_bits = 0, status_flags = 0;
    std::uint64_t bits_;
#else
    static constexpr bool is_known = false;
    static constexpr unsigned rounding_and_traps = 0, default_bits = 0, status_flags = 0;
    unsigned bits_ = 0;
#endif
};

/// The mode of the thread that made it, for other threads to take.
struct float_mode {
    float_mode() { std::fegetenv(&environment); }

    float_control control = float_control::current();
    std::fenv_t environment;
};

/// Changes the thread's mode for its lifetime, if that is needed. <cfenv> makes the change, since it also
/// knows the x87 unit, which the C library and `long double` use.
///
/// A compiler takes arithmetic to be free of the mode, but keeps calls and accesses to shared memory between
/// the guard's two ends. So arithmetic there must read and write memory that is shared, or be in a call.
class float_mode_guard {
public:
    /// Rounds to nearest and never traps. Subnormals are left as they are.
    KILN_INLINE constexpr float_mode_guard() {
        if (!std::is_constant_evaluated() && !float_control::current().is_default()) [[unlikely]] {
            set_default(saved_);
            has_changed_ = true;
        }
    }

    explicit float_mode_guard(const float_mode& wanted) {
        if (float_control::current().is_known_to_equal(wanted.control)) return;
        std::fegetenv(&saved_);
        std::fesetenv(&wanted.environment);
        has_changed_ = true;
    }

    float_mode_guard(const float_mode_guard&) = delete;
    float_mode_guard& operator=(const float_mode_guard&) = delete;

    KILN_INLINE constexpr ~float_mode_guard() {
        if (has_changed_) [[unlikely]]
            std::fesetenv(&saved_);
    }

private:
    [[gnu::cold, gnu::noinline]] static void set_default(std::fenv_t& saved) {
        std::feholdexcept(&saved);
        std::fesetround(FE_TONEAREST);
    }

    bool has_changed_ = false;
    std::fenv_t saved_;
};

}  // namespace kiln::KILN_DETAIL
