// The code that docs/plan.md quotes. It prints the plan as text or, given any argument, for Graphviz.
#include <array>
#include <iostream>
#include <kiln/kiln.hpp>
#include <vector>

namespace {

// [plan]
constexpr kiln::kernel edges{[](kiln::value x) {
    auto soft = correlate(x - mean(x, 1, kiln::keepdims), {1, 2, 1}, 1, kiln::border::edge);
    auto strength = materialize(abs(correlate(soft, {-1, 0, 1}, 0, kiln::border::edge)));
    return strength / amax(strength);
}};

constexpr auto plan = edges.plan(kiln::spec<float>(kiln::shape(480, 640)));
static_assert(plan.workspace_bytes() < 2'000'000);
std::array<std::byte, plan.workspace_bytes()> workspace;

void find_edges(kiln::view_of<const float, 2> image, kiln::view_of<float, 2> out) {
    edges.with(workspace).into(out)(image);  // allocates nothing
}
// [/plan]

void find_edges_in_place(kiln::view_of<float, 2> image, kiln::thread_pool& pool) {
    // [real]
    const auto call = edges.on(pool).into(image);
    std::vector<std::byte> memory(call.plan(image).workspace_bytes());
    call.with(memory)(image);
    // [/real]
}

}  // namespace

int main(int argc, char**) {
    std::cout << (argc > 1 ? plan.graphviz() : plan.explain());

    auto image = kiln::zeros<float>(kiln::shape(480, 640));
    image(100, 100) = 1;
    auto out = kiln::empty<float>(image.shape());
    find_edges(image, out);
    kiln::thread_pool pool(2);
    find_edges_in_place(image, pool);
    return out(99, 100) == 1 && out(100, 100) == 0 && image(101, 100) == 1 ? 0 : 1;
}
