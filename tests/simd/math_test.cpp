#include "accuracy.hpp"

using namespace harness;

namespace {

constexpr std::size_t batch = 1 << 15;

template <class T, int... Halves>
std::vector<math_function<T>> constant_powers() {
    namespace lanewise = kiln::detail::lanewise;
    return {{"constant power", 4, [](exact a, exact) { return power(a, Halves / 2.0L); },
             on_each_isa<T>(VECTOR_OP(lanewise::on_registers<lanewise::constant_power<Halves>>(a)))}...};
}

template <class T>
void check_accuracy(const std::vector<math_function<T>>& functions) {
    std::vector<std::vector<worst_case>> worst(functions.size());
    for (int seed = 0; seed < 2; ++seed) {
        const auto drawn = arguments<T>::drawn(batch, seed);
        for (std::size_t i = 0; i < functions.size(); ++i) measure(functions[i], drawn, worst[i]);
    }
    for (std::size_t i = 0; i < functions.size(); ++i) {
        const auto& f = functions[i];
        measure(f, arguments<T>::special(f.is_binary), worst[i]);
        for (std::size_t k = 0; k < worst[i].size(); ++k) {
            const auto [error, a, b, got] = worst[i][k];
            INFO(f.name << std::hexfloat << "(" << double(a) << ", " << double(b) << ") gave " << double(got)
                        << " on " << f.implementations[k].isa);
            CHECK(error <= f.allowed);
        }
    }
}

template <class T>
std::vector<T> results(map_function<T, T> function, const arguments<T>& in) {
    std::vector<T> out(in.a.size());
    function(out.data(), in.a.data(), in.b.data(), out.size());
    return out;
}

template <class T>
void check_lanes_are_independent() {
    const auto in = arguments<T>::drawn(256, 3);
    for (const auto& f : math_functions<T>()) {
        for (const auto& [isa, run] : f.implementations) {
            const auto mixed = results(run, in);
            std::size_t differences = 0;
            for (std::size_t i = 0; i < mixed.size(); ++i)
                for (const T alone : results(run, {std::vector<T>(16, in.a[i]), std::vector<T>(16, in.b[i])}))
                    differences += !same(alone, mixed[i]);
            INFO(f.name << " on " << isa);
            CHECK(differences == 0);
        }
    }
}

template <class T>
void check_exact_results() {
    constexpr T infinity = std::numeric_limits<T>::infinity();
    const struct {
        std::string name;
        T a, b, expected;
    } cases[] = {{"exp", 0, 0, 1},
                 {"exp", -1e9, 0, 0},
                 {"expm1", -infinity, 0, -1},
                 {"cos", 0, 0, 1},
                 {"cosh", 0, 0, 1},
                 {"tanh", 30, 0, 1},
                 {"tanh", 0x1p-60, 0, 0x1p-60},
                 {"erf", -infinity, 0, -1},
                 {"erfc", 0, 0, 1},
                 {"erfc", -30, 0, 2},
                 {"rsqrt", 4, 0, 0.5},
                 {"pow", 3, 2, 9},
                 {"pow", -5, 3, -125},
                 {"pow", 10, 7, 1e7},
                 {"pow", 49, 0.5, 7},
                 {"pow", 2, -140, 0x1p-140},
                 {"hypot", 3, 4, 5},
                 {"exp", -infinity, 0, 0},
                 {"exp", -1418, 0, 0},
                 {"exp2", -2045.5, 0, 0},
                 {"exp2", -1e9, 0, 0}};
    for (const auto& f : math_functions<T>()) {
        for (const auto& [isa, run] : f.implementations) {
            INFO(f.name << " on " << isa);
            for (const auto& c : cases)
                if (c.name == f.name)
                    CHECK(results(run, {std::vector<T>(16, c.a), std::vector<T>(16, c.b)})[0] == c.expected);
        }
    }
}

/// Powers of two and of ten, and cubes, for as long as they are exact.
template <class T>
void check_whole_results() {
    using limits = std::numeric_limits<T>;
    arguments<T> twos, tens, cubes;  // `b` has the logarithms and roots
    for (int i = 0; i < 2112; ++i) {
        const int e =
            limits::max_exponent - 1 - i % (limits::max_exponent - limits::min_exponent + limits::digits);
        const int k = i % (sizeof(T) == 4 ? 11 : 23),
                  root = (sizeof(T) == 4 ? i % 256 : 97 * i) * (i % 3 - 1);
        twos.a.push_back(std::ldexp(T(1), e)), twos.b.push_back(T(e));
        tens.a.push_back(T(std::pow(10.0L, k))), tens.b.push_back(T(k));
        cubes.a.push_back(T(root) * T(root) * T(root)), cubes.b.push_back(T(root));
    }
    for (const auto& f : math_functions<T>()) {
        const std::string name = f.name;
        if (name != "exp2" && name != "log2" && name != "log10" && name != "cbrt") continue;
        arguments<T> in = name == "cbrt" ? cubes : name == "log10" ? tens : twos;
        if (name == "exp2") std::swap(in.a, in.b);
        for (const auto& [isa, run] : f.implementations) {
            INFO(name << " on " << isa);
            CHECK((results(run, in) == in.b));
        }
    }
}

}  // namespace

TEST_CASE("floats are within the promised error") { check_accuracy(math_functions<float>()); }

TEST_CASE("doubles are within the promised error") { check_accuracy(math_functions<double>()); }

TEST_CASE("powers with a constant exponent keep the bound and the special values of pow") {
    check_accuracy(constant_powers<float, -32, -31, -4, -3, -2, -1, 1, 3, 6, 8, 10, 31>());
    check_accuracy(constant_powers<double, -24, -6, -3, -1, 1, 5, 8, 14, 32>());
}

TEST_CASE("results that users compare for equality are exact") {
    check_exact_results<float>();
    check_exact_results<double>();
    check_whole_results<float>();
    check_whole_results<double>();
}

TEST_CASE("a lane's result does not depend on the other lanes") {
    check_lanes_are_independent<float>();
    check_lanes_are_independent<double>();
}

TEST_CASE("a vector of any length gives the same bits") {
    const auto in = arguments<float>::drawn(4096, 5);
    for_each_isa([&]<class Isa> {
        const auto op = VECTOR_OP(exp(a) + hypot(a, b));
        const auto whole = results(mapped<simd::vec<float, Isa::bytes / 4, Isa>>(op), in);
        for (const auto other :
             {mapped<simd::vec<float, 1, Isa>>(op), mapped<simd::vec<float, Isa::bytes / 2, Isa>>(op)})
            CHECK(std::ranges::equal(results(other, in), whole, same<float>));
    });
}
