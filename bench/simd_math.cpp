// Times each maths function on an array that stays in L1, in nanoseconds for each element.
#include "harness.hpp"
#include "kiln/simd/simd.hpp"

namespace {

namespace simd = kiln::simd;

constexpr int count = 2048;

template <class T, class Op>
struct map {
    static KILN_INLINE void run(T* out, const T* a, const T* b) {
        using V = simd::vec<T, simd::native::bytes / sizeof(T)>;
        for (int i = 0; i < count; i += V::lanes)
            simd::store(out + i, Op{}(simd::load<V>(a + i), simd::load<V>(b + i)));
    }
};

template <class T, class Op>
double nanoseconds(double low, double high) {
    const bench::buffer<T> a(count, 1, low, high), b(count, 2, -3, 3), out(count);
    return 1e3 / count * bench::min_microseconds([&] {
               kiln::detail::enter<simd::native, map<T, Op>>(out.data, a.data, b.data);
           });
}

template <class Op>
void report(const char* name, double low, double high, Op) {
    std::printf("%-12s %6g to %-6g float %7.3f   double %7.3f\n", name, low, high,
                nanoseconds<float, Op>(low, high), nanoseconds<double, Op>(low, high));
}

}  // namespace

#define TIME(call, low, high) \
    report(#call, low, high, [](auto a, [[maybe_unused]] auto b) KILN_INLINE_LAMBDA { return call; })

int main() {
    TIME(exp(a), -10, 10);
    TIME(exp(a), -1e9, -1e4);
    TIME(expm1(a), -10, 10);
    TIME(log(a), 0.01, 100);
    TIME(log1p(a), -0.5, 100);
    TIME(tanh(a), -5, 5);
    TIME(erf(a), -4, 4);
    TIME(erfc(a), -4, 4);
    TIME(rsqrt(a), 0.01, 100);
    TIME(pow(a, b), 0.01, 100);
    TIME(sin(a), -100, 100);
    TIME(sin(a), 1e7, 1e9);
    TIME(tan(a), -100, 100);
    TIME(asin(a), -1, 1);
    TIME(atan2(a, b), -3, 3);
    TIME(sinh(a), -10, 10);
    TIME(asinh(a), -10, 10);
    TIME(hypot(a, b), -3, 3);
}
