// Measures the maths functions: those of one float on all 2^32 arguments, and the rest on samples. It fails
// if one is beyond its bound.
#include <cstdio>
#include <set>
#include <string>

#include "reference.hpp"
#include "simd/accuracy.hpp"

namespace {

using namespace harness;
using sweep::block;
using sweep::block_size;

constexpr const char* usage =
    "usage: simd_sweep [--exponents LOW:HIGH] [FUNCTION...] [SET...] [float | double]\n";
constexpr std::size_t batch = 1 << 15;
constexpr std::size_t batches = 64;

/// What the command line asks for. A kind of which it names none is taken whole.
class selection {
public:
    int low = -127, high = 128;  // of the floats that are swept; subnormals have -127, and NaNs 128
    std::set<std::string> words;

    template <class Item>
    std::vector<Item> among(std::vector<Item> all, const char* Item::* name) {
        const auto is_left_out = [&](const Item& item) { return !words.contains(item.*name); };
        for (const Item& item : all) known_.insert(item.*name);
        if (!std::ranges::all_of(all, is_left_out)) std::erase_if(all, is_left_out);
        return all;
    }

    bool has_unknown_word() const { return !std::ranges::includes(known_, words); }

private:
    std::set<std::string> known_{"float", "double"};
};

/// Infinity counts as 2^128, the next number after the largest float. A wrong sign or NaN is infinitely
/// wrong.
inline double ulps_off(float got, double expected) {
    constexpr std::int64_t exponent = 0x7FF0000000000000, smallest = std::bit_cast<std::int64_t>(0x1p-126);
    constexpr auto one = std::bit_cast<std::int64_t>(1.0), overflow = std::bit_cast<std::int64_t>(0x1p128);
    const auto a = std::bit_cast<std::int64_t>(double{got}), b = std::bit_cast<std::int64_t>(expected);
    const std::int64_t size_a = a & INT64_MAX, size_b = b & INT64_MAX;
    const std::int64_t near_a = size_a < overflow ? size_a : overflow;
    const std::int64_t near_b = size_b < overflow ? size_b : overflow;
    const std::int64_t binade = near_b < smallest ? smallest : near_b & exponent;
    const double error = std::abs(std::bit_cast<double>(near_a) - std::bit_cast<double>(near_b)) *
                         std::bit_cast<double>(std::bit_cast<std::int64_t>(0x1p23) - binade + one);
    const std::int64_t if_number =
        size_a > exponent || (a ^ b) < 0 ? exponent : std::bit_cast<std::int64_t>(error);
    const std::int64_t if_nan = size_a > exponent ? 0 : exponent;
    return std::bit_cast<double>(size_b > exponent ? if_nan : if_number);
}

/// In millionths. A result below the normal numbers need only stay there.
inline double relatively_off(float got, double expected) {
    if (std::isnan(got) || std::isnan(expected))
        return std::isnan(got) == std::isnan(expected) ? 0 : INFINITY;
    if (expected < 0x1p-126) return got >= 0 && got <= 0x1p-126 * (1 + 1e-6) ? 0 : INFINITY;
    return std::abs(got - expected) / expected * 1e6;
}

template <double Error(float, double)>
void raise(worst_case& worst, const block<float>& x, const block<float>& got, const block<double>& expected) {
    std::int64_t largest = 0;  // as bits, whose maximum the compiler may vectorise
    for (int i = 0; i < block_size; ++i)
        largest = std::max(largest, std::bit_cast<std::int64_t>(Error(got[i], expected[i])));
    for (int i = 0; i < block_size && std::bit_cast<double>(largest) > worst.error; ++i)
        if (const double error = Error(got[i], expected[i]); error > worst.error)
            worst = {error, x[i], 0, got[i]};
}

std::vector<worst_case> swept(const math_function<float>& f, const selection& asked) {
    const sweep::reference reference = sweep::reference_for(f.name);
    const auto compare = f.name == std::string("sigmoid") ? raise<relatively_off> : raise<ulps_off>;
    std::vector<worst_case> worst(f.implementations.size());
    block<float> x, got;
    block<double> expected;
    for (std::int64_t first = 0; first <= UINT32_MAX; first += block_size) {
        if (const auto exponent = (first >> 23 & 0xFF) - 127; exponent < asked.low || exponent > asked.high)
            continue;
        for (int i = 0; i < block_size; ++i)
            x[i] = std::bit_cast<float>(static_cast<std::uint32_t>(first) + i);
        reference(x, expected);
        for (std::size_t k = 0; k < worst.size(); ++k) {
            f.implementations[k].run(got.data(), x.data(), x.data(), block_size);
            compare(worst[k], x, got, expected);
        }
    }
    return worst;
}

template <class T>
std::vector<worst_case> sampled(const math_function<T>& f) {
    static std::vector<arguments<T>> drawn;
    while (drawn.size() < batches) drawn.push_back(arguments<T>::drawn(batch, drawn.size()));
    std::vector<worst_case> worst;
    for (const arguments<T>& each : drawn) measure(f, each, worst);
    measure(f, arguments<T>::special(f.is_binary), worst);
    return worst;
}

template <class T>
std::vector<math_function<T>> chosen_functions(selection& asked) {
    auto all = math_functions<T>();
    all.push_back(
        {"sqrt", 0.501, [](exact a, exact) { return std::sqrt(a); }, on_each_isa<T>(VECTOR_OP(sqrt(a)))});
    all.push_back({"sigmoid", 1, nullptr, on_each_isa<T>(VECTOR_OP(1 / (1 + exp(-a))))});
    all = asked.among(all, &math_function<T>::name);
    for (auto& f : all) f.implementations = asked.among(f.implementations, &implementation<T>::isa);
    return all;
}

template <class T>
bool report(const math_function<T>& f, const char* type, const std::vector<worst_case>& worst) {
    bool passes = true;
    for (std::size_t k = 0; k < worst.size(); ++k) {
        const auto [error, a, b, got] = worst[k];
        std::printf("%-7s %-6s %-8s %.4f at %a", f.name, type, f.implementations[k].isa, error, double(a));
        if (f.is_binary) std::printf(", %a", double(b));
        std::printf(", giving %a%s\n", double(got), error > f.allowed ? ": BEYOND THE BOUND" : "");
        passes = passes && error <= f.allowed;
    }
    std::fflush(stdout);
    return passes;
}

}  // namespace

int main(int argc, char** argv) {
    selection asked;
    for (int i = 1; i < argc; ++i) {
        if (argv[i] != std::string("--exponents") || i + 1 == argc)
            asked.words.insert(argv[i]);
        else if (std::sscanf(argv[++i], "%d:%d", &asked.low, &asked.high) != 2)
            asked.words.insert(argv[i]);
    }
    const auto floats = chosen_functions<float>(asked);
    const auto doubles = chosen_functions<double>(asked);
    if (asked.has_unknown_word() || asked.low > asked.high) {
        std::fputs(usage, stderr);
        return 2;
    }

    bool passes = true;
    if (asked.words.contains("float") || !asked.words.contains("double"))
        for (const auto& f : floats) passes &= report(f, "float", f.is_binary ? sampled(f) : swept(f, asked));
    if (asked.words.contains("double") || !asked.words.contains("float"))
        for (const auto& f : doubles)
            if (f.reference != nullptr) passes &= report(f, "double", sampled(f));
    return passes ? 0 : 1;
}
