// What a compiled kernel leaves to the call: extents, data, strides, overlap and threads.
#include <cmath>

#include "fuzz/traced.hpp"
#include "support/random.hpp"

namespace fuzz {
namespace {

using kiln::test::random_source;

template <class Enum>
Enum any_of(random_source& random) {
    return static_cast<Enum>(random.below(static_cast<int>(Enum::count)));
}

index redrawn(index old, const program& p, double most_work, random_source& random) {
    if (old == 1 && !random.one_in(4)) return 1;
    if (random.one_in(6)) return p.dimensions[random.below(std::ssize(p.dimensions))];
    if (random.one_in(3)) return random.one_in(12) ? 0 : random.between(1, 4);
    // Evenly over the powers of two, and often next to one.
    const index power = index{1} << random.between(2, std::ilogb(most_work) - 1);
    return power + (random.one_in(2) ? random.between(-1, 1) : random.below(power));
}

}  // namespace

call draw_call(std::uint64_t seed) {
    random_source random(~seed);
    call c{seed, random.one_in(2) ? data_kind::whole : any_of<data_kind>(random)};
    const bool is_dense = random.one_in(3);
    for (stride_pattern& pattern : c.inputs)
        pattern = is_dense ? stride_pattern::dense : any_of<stride_pattern>(random);
    for (stride_pattern& pattern : c.outputs)
        pattern = is_dense ? stride_pattern::dense : any_of<stride_pattern>(random);
    for (overlap& kind : c.overlaps) kind = random.one_in(4) ? overlap::exact : any_of<overlap>(random);
    c.threads = random.one_in(2) ? 0 : pool_sizes[random.below(std::ssize(pool_sizes))];
    return c;
}

trial vary(const trial& t, int variant, double most_work) {
    const std::uint64_t seed = t.seed + (static_cast<std::uint64_t>(variant) << 40);
    random_source random(seed);
    trial best{t.seed, t.program, draw_call(seed)};
    // Gaps would multiply the memory that a huge call takes.
    if (most_work > 1e6) best.call.inputs = {}, best.call.outputs = {};
    double best_work = 0;
    for (int tries = 0; tries < 100 && best_work < most_work / 3; ++tries) {
        program p = best.program;
        for (int i = 0; i < std::ssize(p.dimensions); ++i)
            if (!p.is_pinned(i) && !random.one_in(3))
                p.dimensions[i] = redrawn(p.dimensions[i], p, most_work, random);
        for (argument& x : p.arguments)
            if (x.kind == argument_kind::size && random.one_in(3)) x.number += random.between(-2, 4);
        if (const traced made(p); made.is_valid && made.work <= most_work && made.work > best_work)
            best.program = p, best_work = made.work;
    }
    return best;
}

}  // namespace fuzz
