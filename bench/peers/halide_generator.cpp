// Compiles Halide's pipelines ahead of time, so that no round pays for LLVM or for a search again.
//   halide_generator                  lists them, each as WORKLOAD/VARIANT
//   halide_generator NAME FILE.o      compiles one of them, or "runtime"
#include <cctype>
#include <cstdio>
#include <functional>
#include <map>
#include <string>

#include "halide_pipelines.hpp"

namespace {

using namespace bench;
using namespace bench::halide;

struct recipe {
    std::function<pipeline()> define;
    std::string autoscheduler;  // empty for a hand schedule
};

class catalogue {
public:
    catalogue() {
        for (const bool prefetch : {false, true}) {
            by_hand<softmax::W>("exp", prefetch, [=] { return softmax(false).by_rows(prefetch); });
            by_hand<softmax::W>("fast_exp", prefetch, [=] { return softmax(true).by_rows(prefetch); });
            for (const int planes : {2, 4})
                by_hand<heat::W>("planes" + std::to_string(planes), prefetch,
                                 [=] { return heat().in_strips(planes, prefetch); });
        }
        for (const int rows : {4, 6, 8})
            by_hand<harris::W>("ring" + std::to_string(rows), false,
                               [=] { return harris(false).in_ring(rows); });
        by_search<softmax::W>("", [] { return softmax(false); });
        by_search<harris::W>("", [] { return harris(false); });
        by_search<harris::W>("+border_stages", [] { return harris(true); });
        by_search<heat::W>("", [] { return heat(); });
        add_separable<workload::blur<>>();
        add_separable<workload::unsharp<>>();
    }

    std::map<std::string, recipe> recipes;

private:
    template <class W>
    void by_hand(const std::string& variant, bool prefetch, const std::function<pipeline()>& define) {
        recipes[W::name + ("/" + variant) + (prefetch ? "+prefetch" : "")] = {define, ""};
    }

    template <class W>
    void by_search(const std::string& suffix, const std::function<pipeline()>& define) {
        for (const std::string autoscheduler : {"Mullapudi2016", "Adams2019", "Li2018"})
            recipes[W::name + ("/" + autoscheduler) + suffix] = {define, autoscheduler};
    }

    template <class W>
    void add_separable() {
        for (const int rows : {1, 4})
            by_hand<W>("lines" + std::to_string(rows), false,
                       [=] { return vertical_first<W>().in_lines(rows); });
        for (const int rows : {4, 8, 12})
            for (const bool prefetch : {false, true})
                by_hand<W>("inline" + std::to_string(rows), prefetch,
                           [=] { return horizontal_first<W>().inlined(rows, prefetch); });
        for (const int rows : {4, 8, 12})
            by_hand<W>("registers" + std::to_string(rows), false,
                       [=] { return horizontal_first<W>().in_registers(rows); });
        by_search<W>("+vertical_first", [] { return vertical_first<W>(); });
        by_search<W>("+horizontal_first", [] { return horizontal_first<W>(); });
    }
};

void compile(const recipe& chosen, const std::string& file, const Target& target) {
    pipeline defined = chosen.define();
    defined.fix_output();
    Pipeline whole(defined.out);
    if (!chosen.autoscheduler.empty()) {
        std::string plugin = "autoschedule_" + chosen.autoscheduler;
        for (char& letter : plugin) letter = char(std::tolower(letter));
        load_plugin(plugin);
        whole.apply_autoscheduler(target, {chosen.autoscheduler, {{"parallelism", "1"}}});
    }
    whole.compile_to_object(file, {defined.in}, "pipeline", target.with_feature(Target::NoRuntime));
}

}  // namespace

int main(int argc, char** argv) try {
    const auto recipes = catalogue().recipes;
    const Target target = get_target_from_environment().with_feature(Target::NoAsserts);
    if (argc != 3)
        for (const auto& [name, each] : recipes) std::puts(name.c_str());
    else if (argv[1] == std::string("runtime"))
        compile_standalone_runtime(argv[2], target);
    else
        compile(recipes.at(argv[1]), argv[2], target);
} catch (const Halide::Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
