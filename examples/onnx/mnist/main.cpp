// Classifies each input with an imported model. ../run.sh writes classifier.hpp and builds this. ONNX's
// library is linked only to read the inputs' files.
#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <filesystem>
#include <iostream>

#include "../src/model.hpp"
#include "classifier.hpp"

namespace {

// [classify]
std::array<std::byte, classifier::workspace_bytes> arena;

std::ptrdiff_t classify(classifier::input_0 image, classifier::output_0 scores) {
    classifier::run(image, scores, arena);
    return std::max_element(scores.data(), scores.data() + scores.size()) - scores.data();
}
// [/classify]

template <class View>
auto tensor_for() {
    return kiln::zeros<typename View::value_type>(typename View::shape_type());
}

template <class View>
auto read(const std::filesystem::path& path) {
    const importer::array numbers = importer::read_tensor(path);
    auto result = tensor_for<View>();
    importer::require(numbers.size() == result.size(), path.string(), " has ", numbers.size(),
                      " numbers, and the model has ", result.size());
    for (kiln::index i = 0; i < result.size(); ++i)
        result.data()[i] = static_cast<typename View::value_type>(numbers.real(i));
    return result;
}

/// Relative to the largest score, since a small one is the difference of large sums.
template <class Tensor>
bool agrees(const Tensor& scores, const Tensor& expected) {
    double largest = 0;
    for (kiln::index i = 0; i < scores.size(); ++i)
        largest = std::max(largest, std::abs(double(expected.data()[i])));
    return std::equal(scores.data(), scores.data() + scores.size(), expected.data(),
                      [&](double a, double b) { return std::abs(a - b) <= 1e-5 * largest; });
}

/// The median of the calls that fit in two seconds.
double microseconds(classifier::input_0 image, classifier::output_0 scores) {
    using clock = std::chrono::steady_clock;
    std::vector<double> times;
    for (const auto end = clock::now() + std::chrono::seconds(2); times.empty() || clock::now() < end;) {
        const auto start = clock::now();
        classifier::run(image, scores, arena);
        times.push_back(std::chrono::duration<double, std::micro>(clock::now() - start).count());
    }
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
}

}  // namespace

int main(int argc, char** argv) try {
    const bool is_timed = argc > 1 && std::string_view(argv[1]) == "--time";
    std::cout << "arena: " << arena.size() << " bytes\n";
    auto image = tensor_for<classifier::input_0>();
    auto scores = tensor_for<classifier::output_0>();
    bool all_agree = true;
    for (int i = is_timed ? 2 : 1; i < argc; ++i) {
        const std::filesystem::path input = std::filesystem::path(argv[i]).lexically_normal();
        const std::filesystem::path reference = input.parent_path() / "output_0.pb";
        image = read<classifier::input_0>(input);
        std::cout << input.string() << ": " << classify(image, scores);
        if (input.filename() == "input_0.pb" && exists(reference)) {
            const bool same = agrees(scores, read<classifier::output_0>(reference));
            std::cout << (same ? " (the scores match the reference)"
                               : " (the scores DIFFER from the reference)");
            all_agree &= same;
        }
        std::cout << '\n';
    }
    if (is_timed) std::cout << "latency: " << microseconds(image, scores) << " us\n";
    return all_agree ? 0 : 1;
} catch (const std::exception& error) {
    std::cerr << "kiln: " << error.what() << '\n';
    return 1;
}
