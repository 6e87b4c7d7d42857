#pragma once

#include "node.hpp"

namespace importer {

/// Exporters compute shapes with ordinary operators. If the node is such arithmetic on a few known numbers,
/// this gives them as a constant; otherwise it gives `result`, the node's translation.
term fold(const std::string& op, const node& n, const term& result);

}  // namespace importer
