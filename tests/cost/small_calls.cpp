// Usage: small_calls NAME. Makes one small call on ones inside `counted_call`, and checks its result.
#include <algorithm>
#include <array>
#include <kiln/kiln.hpp>
#include <string_view>

namespace {

using namespace kiln::literals;
using kiln::value;

using routine = void (*)(float* to, const float* from, kiln::index n);

void kalman(float* to, const float* from, kiln::index) {
    static constexpr kiln::kernel predict{
        [](value p, value f, value q) { return matmul(matmul(f, p), transpose(f)) + q; }};
    const kiln::shape square(4_c, 4_c);
    predict.into(kiln::view(to, square))(kiln::view(from, square), kiln::view(from + 16, square),
                                         kiln::view(from + 32, square));
}

void matrix_by_vector(float* to, const float* from, kiln::index) {
    static constexpr kiln::kernel apply{[](value m, value v) { return matmul(m, v); }};
    apply.into(kiln::view(to, kiln::shape(12_c)))(kiln::view(from, kiln::shape(12_c, 8_c)),
                                                  kiln::view(from + 96, kiln::shape(8_c)));
}

void pitched(float* to, const float* from, kiln::index) {
    static constexpr kiln::kernel axpy{[](value x, value y) { return x * 1.5 + y; }};
    const auto rows = [](auto* data) {
        return kiln::view(data, kiln::shape(4_c, 16_c), kiln::strides(32_c, 1_c));
    };
    axpy.into(rows(to))(rows(from), rows(from + 16));
}

void row_sums(float* to, const float* from, kiln::index n) {
    static constexpr kiln::kernel squares{[](value x) { return sum(x * x, 1); }};
    squares.into(kiln::view(to, kiln::shape(n)))(kiln::view(from, kiln::shape(n, n)));
}

void softmax(float* to, const float* from, kiln::index n) {
    static constexpr kiln::kernel rows{[](value x) {
        const auto e = exp(x - amax(x, -1, kiln::keepdims));
        return e / sum(e, -1, kiln::keepdims);
    }};
    rows.into(kiln::view(to, kiln::shape(n, n)))(kiln::view(from, kiln::shape(n, n)));
}

void symmetrise(float* to, const float* from, kiln::index n) {
    static constexpr kiln::kernel sum_of_both{[](value x) { return x + transpose(x); }};
    sum_of_both.into(kiln::view(to, kiln::shape(n, n)))(kiln::view(from, kiln::shape(n, n)));
}

void padded(float* to, const float* from, kiln::index n) {
    static constexpr kiln::kernel framed{
        [](value x) { return pad(x * 2, 0, 1, 1, kiln::border::constant(3)); }};
    framed.into(kiln::view(to, kiln::shape(n + 2, n)))(kiln::view(from, kiln::shape(n, n)));
}

void smoothed(float* to, const float* from, kiln::index n) {
    static constexpr kiln::kernel box{[](value x) {
        return correlate(correlate(x, {1, 1, 1}, 1, kiln::border::edge), {1, 1, 1}, 0, kiln::border::edge);
    }};
    box.into(kiln::view(to, kiln::shape(n, n)))(kiln::view(from, kiln::shape(n, n)));
}

struct small_call {
    std::string_view name;
    routine run;
    float expected;
};

constexpr std::array calls{
    small_call{"kalman", kalman, 17},       small_call{"matrix_by_vector", matrix_by_vector, 8},
    small_call{"pitched", pitched, 2.5F},   small_call{"row_sums", row_sums, 8},
    small_call{"softmax", softmax, 0.125F}, small_call{"symmetrise", symmetrise, 2},
    small_call{"padded", padded, 3},        small_call{"smoothed", smoothed, 9}};

}  // namespace

extern "C" [[gnu::noinline]] void counted_call(routine run, float* to, const float* from, kiln::index n) {
    run(to, from, n);
}

int main(int count, char** words) {
    std::array<float, 128> ones{}, out{};
    ones.fill(1);
    const volatile kiln::index side = 8;  // not a constant to the optimiser
    for (const small_call& call : calls) {
        if (count != 2 || call.name != words[1]) continue;
        call.run(out.data(), ones.data(), side);  // The dynamic linker's work is not counted.
        out.fill(0);
        counted_call(call.run, out.data(), ones.data(), side);
        return std::count(out.begin(), out.begin() + 8, call.expected) == 8 ? 0 : 1;
    }
    return 2;
}
