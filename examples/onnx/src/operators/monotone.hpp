// Steps that keep the order of each channel's numbers. A max pool gives the same result if it goes before
// them, and they then have fewer elements to compute and to store.
#pragma once

#include <cmath>
#include <functional>

#include "../node.hpp"

namespace importer {

struct monotone_step {
    term operand;
    std::function<term(const term&)> apply;
};

inline term monotone(const term& x, std::function<term(const term&)> apply) {
    term result = apply(x);
    result.step = std::make_shared<monotone_step>(monotone_step{x, std::move(apply)});
    return result;
}

/// `x + bias`, marked as a monotone step if the bias is known to be finite, and the same all over an image.
inline term add_bias(const term& x, const term& bias) {
    bool is_uniform = is_float(x.type) && x.rank() == 4 && bias.known && bias.rank() <= 4 &&
                      count_of(bias.shape, std::max<index>(bias.rank() - 2, 0), bias.rank()) == 1;
    for (index i = 0; is_uniform && i < bias.size(); ++i) is_uniform = std::isfinite(bias.known->real(i));
    return is_uniform ? monotone(x, [bias](const term& y) { return y + bias; }) : x + bias;
}

}  // namespace importer
