// One trial through each pass and then through the real driver, with interpreted loops.
#pragma once

#include <map>

#include "fuzz/trial.hpp"
#include "kiln/ir/module.hpp"

namespace fuzz {

struct pass {
    const char* name;
    void (*run)(ir::module&);
};

/// Those that change the IR, in order.
std::vector<pass> all_passes();

/// How often each thing of interest happened.
using tally = std::map<std::string, double>;

/// Says what is wrong, or nothing.
std::string check_passes(const trial& t, const std::vector<pass>& passes, tally& seen);

}  // namespace fuzz
