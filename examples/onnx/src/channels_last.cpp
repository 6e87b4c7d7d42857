#include "channels_last.hpp"

#include <algorithm>

#include "rearrange.hpp"

namespace importer {

term to_nhwc(const term& x) {
    if (x.nhwc) return *x.nhwc;
    if (x.rank() == 0) return x;
    const dims shape = dims(4 - x.rank(), 1) + x.shape;
    if (x.rank() < 4 && shape[2] == 1 && shape[3] == 1) return reshape(x, {shape[1]});
    return transpose(reshape(x, shape), {0, 2, 3, 1});
}

std::vector<term> to_nhwc(std::vector<term> operands) {
    for (term& x : operands) x = to_nhwc(x);
    return operands;
}

term from_nhwc(const term& image) {
    term result = transpose(image, {0, 3, 1, 2});
    if (!result.known) result.nhwc = std::make_shared<term>(image);
    return result;
}

bool prefer_nhwc(const std::vector<term>& operands) {
    return std::any_of(operands.begin(), operands.end(), [](const term& x) { return x.nhwc != nullptr; }) &&
           std::all_of(operands.begin(), operands.end(), [](const term& x) { return x.rank() <= 4; });
}

}  // namespace importer
