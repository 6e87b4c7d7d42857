// Fits curves by Levenberg-Marquardt. Each model is only its formula: `jacobian` gives the derivatives.
// Usage: fit [FILE.dat...], with files of NIST's Statistical Reference Datasets for nonlinear regression.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <exception>
#include <kiln/kiln.hpp>
#include <map>
#include <stdexcept>

#include "nist_file.hpp"

namespace {

using namespace kiln::literals;
using kiln::value;

/// Every model takes eight, so that one kernel solves for them all.
using parameters = std::array<double, 8>;

constexpr value saturation(const value& b, const value& x) { return b[0] * -expm1(-b[1] * x); }

constexpr value growth(const value& b, const value& x) {
    return b[0] * pow(1 + exp(b[1] - b[2] * x), -1 / b[3]);
}

constexpr value cubic_ratio(const value& b, const value& x) {
    return (b[0] + x * (b[1] + x * (b[2] + x * b[3]))) / (1 + x * (b[4] + x * (b[5] + x * b[6])));
}

constexpr value two_peaks(const value& b, const value& x) {
    const auto peak = [&](int k) { return b[k] * exp(-pow((x - b[k + 1]) / b[k + 2], 2)); };
    return b[0] * exp(-b[1] * x) + peak(2) + peak(5);
}

// [jacobian]
template <auto Model>
constexpr kiln::kernel linearise{[](value b, value x) {
    const value fitted = Model(b, x);
    return std::tuple{fitted, jacobian(fitted, b)};
}};
// [/jacobian]

/// The next parameters, and the sum of squares at these.
constexpr kiln::kernel damped_step{[](value b, value fitted, value j, value y, value damping) {
    const value residuals = y - fitted, normal = matmul(transpose(j), j), one = kiln::eye(8);
    // A parameter that the model does not use has a zero on the diagonal.
    const value damped = normal + one * where(normal == 0, 1, damping * normal);
    return std::tuple{b + solve(damped, matmul(residuals, j)), sum(residuals * residuals)};
}};

struct fit {
    parameters b{};
    double squares = 0;
    int steps = 0;
};

template <auto Model>
fit levenberg_marquardt(const nist::problem& data, const std::vector<double>& start) {
    const auto step_from = [&](const parameters& b, double damping) {
        const auto given = kiln::view(b.data(), kiln::shape(8_c));
        const auto [fitted, j] = linearise<Model>(given, data.x);
        const auto [next, squares] = damped_step(given, fitted, j, data.y, damping);
        fit found{.squares = *squares.data()};
        std::copy_n(next.data(), found.b.size(), found.b.begin());
        return found;
    };
    fit best;
    std::ranges::copy(start, best.b.begin());
    // At the minimum no step gains any more, so the damping only grows.
    for (double damping = 0.01; damping < 1e12 && best.steps < 2000; ++best.steps) {
        const fit step = step_from(best.b, damping);
        const double squares = step_from(step.b, damping).squares;
        const bool gains = squares < step.squares;
        best.squares = gains ? squares : step.squares;
        if (gains) best.b = step.b;
        damping *= gains ? 0.2 : 4;
    }
    return best;
}

struct model {
    fit (*run)(const nist::problem&, const std::vector<double>&);
    std::size_t count;
};

model model_of(const nist::problem& data) {
    const model first{levenberg_marquardt<saturation>, 2}, second{levenberg_marquardt<growth>, 4},
        third{levenberg_marquardt<cubic_ratio>, 7}, fourth{levenberg_marquardt<two_peaks>, 8};
    const std::map<std::string, model> known{{"Misra1a", first}, {"BoxBOD", first}, {"Rat43", second},
                                             {"Thurber", third}, {"Hahn1", third},  {"Gauss1", fourth},
                                             {"Gauss2", fourth}, {"Gauss3", fourth}};
    if (!known.contains(data.name)) {
        std::string names;
        for (const auto& each : known) names += ' ' + each.first;
        throw std::runtime_error("there is no model for " + data.name + ", only for" + names);
    }
    const model found = known.at(data.name);
    if (found.count != data.certified.size())
        throw std::runtime_error(data.name + " has " + std::to_string(found.count) +
                                 " parameters, and the file gives " + std::to_string(data.certified.size()));
    return found;
}

/// Returns whether each start leads to the certified values, to six digits.
bool report(const nist::problem& data) {
    const model chosen = model_of(data);
    bool agrees = true;
    for (const std::vector<double>& start : data.starts) {
        const fit found = chosen.run(data, start);
        std::printf("%s, %zu points, from b1 = %g: sum of squares %.9g after %d steps\n", data.name.c_str(),
                    data.x.size(), start[0], found.squares, found.steps);
        for (std::size_t k = 0; k < chosen.count; ++k) {
            const bool is_near =
                std::abs(found.b.at(k) - data.certified[k]) <= 1e-6 * std::abs(data.certified[k]);
            std::printf("  b%zu = %-16.9g expected %-16.9g %s\n", k + 1, found.b.at(k), data.certified[k],
                        is_near ? "ok" : "WRONG");
            agrees = agrees && is_near;
        }
    }
    return agrees;
}

/// Points that lie exactly on a growth curve, and a poor guess at it.
nist::problem made_up() {
    nist::problem data{
        .name = "Rat43", .starts = {{100, 8, 1, 1}}, .certified = {700, 5, 0.75, 1.25}, .x = {}, .y = {}};
    for (int i = 0; i < 60; ++i) {
        data.x.push_back(i / 4.0);
        data.y.push_back(700 / std::pow(1 + std::exp(5 - 0.75 * data.x.back()), 1 / 1.25));
    }
    return data;
}

}  // namespace

int main(int argc, char** argv) {
    bool agrees = true;
    if (argc == 1) {
        std::puts("No file was given, so these points are made up, on the curve of NIST's Rat43.");
        agrees = report(made_up());
    }
    for (int i = 1; i < argc; ++i) {
        try {
            agrees = report(nist::read(argv[i])) && agrees;
        } catch (const std::exception& e) {
            std::fprintf(stderr, "fit: %s: %s\n", argv[i], e.what());
            return 2;
        }
    }
    return agrees ? 0 : 1;
}
