// Reads a file of NIST's Statistical Reference Datasets for nonlinear regression.
#pragma once

#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace nist {

struct problem {
    std::string name;
    std::vector<std::vector<double>> starts;
    std::vector<double> certified, x, y;
};

/// The rest of a line, which must be exactly `count` numbers.
inline std::vector<double> numbers_in(std::istream& words, std::size_t count, int line) {
    std::vector<double> found(count);
    for (double& each : found) words >> each;
    std::string extra;
    if (!words || words >> extra)
        throw std::runtime_error("line " + std::to_string(line) + " must have " + std::to_string(count) +
                                 " numbers, like 1.5E0, with spaces between them");
    return found;
}

inline problem read(const char* path) {
    std::ifstream file(path);
    if (!file) throw std::runtime_error("cannot open it");
    problem data{.name = {}, .starts = {{}, {}}, .certified = {}, .x = {}, .y = {}};
    double observations = 0;
    bool is_in_data = false;
    std::string text;
    for (int line = 1; std::getline(file, text); ++line) {
        std::istringstream words(text);
        std::string first, second;
        if (!(words >> first)) continue;
        words >> second;
        if (is_in_data) {
            std::istringstream all(text);
            const std::vector<double> point = numbers_in(all, 2, line);
            data.y.push_back(point[0]), data.x.push_back(point[1]);
        } else if (first == "Dataset" && second == "Name:") {
            words >> data.name;
        } else if (first == "b" + std::to_string(data.certified.size() + 1) && second == "=") {
            // Two starts, the certified value and its standard deviation.
            const std::vector<double> row = numbers_in(words, 4, line);
            data.starts[0].push_back(row[0]), data.starts[1].push_back(row[1]),
                data.certified.push_back(row[2]);
        } else if (first == "Number" && words >> second && second == "Observations:") {
            observations = numbers_in(words, 1, line)[0];
        } else {
            is_in_data = first == "Data:" && second == "y";
        }
    }
    if (data.name.empty() || data.x.empty())
        throw std::runtime_error(
            "it is not one of NIST's: it lacks a line \"Dataset Name:\" or \"Data: y x\"");
    if (static_cast<double>(data.x.size()) != observations)
        throw std::runtime_error("it has " + std::to_string(data.x.size()) +
                                 " points, not its Number of Observations");
    return data;
}

}  // namespace nist
