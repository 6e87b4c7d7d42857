// A schedule in the making: who needs each value, and where.
#pragma once

#include "kiln/passes/cost_model.hpp"
#include "kiln/passes/index_map.hpp"

namespace kiln::KILN_DETAIL {

/// A stage's need for a value under one index map. It is met by a load, or from `sources`.
struct demand {
    int value = none, stage = none, map = none;
    axis_set loose = 0;
    int next = none;  // of the same value
    int buffer = none;
    int sources[3] = {none, none, none};
};

struct draft_store {
    int stage = none;
    int demand = none;
    stage_operand operand;
};

struct draft_stage {
    stage header;
    int level = 0;  // it runs before the stages of its sweep that have a lower one
    // How each axis moves as the tile does. Two stages can share a tile only if these agree.
    std::uint64_t trend[max_rank] = {};
    bool takes_siblings = false;
};

struct draft_sweep {
    sweep header;
    int level = 0;
};

struct draft {
    list<demand> demands;
    interner<index_map> maps;
    list<draft_store> stores;
    list<draft_stage> stages;
    list<draft_sweep> sweeps;

    constexpr int add_sweep(const ir::type& domain, int level) {
        draft_sweep added{{}, level};
        added.header.domain = domain;
        added.header.tileable = long_axes(domain);
        const int channels = stencil_axes(domain).channel;
        if (channels != none) added.header.tileable &= ~only_axis(channels);
        return sweeps.push_back(added);
    }
};

}  // namespace kiln::KILN_DETAIL
