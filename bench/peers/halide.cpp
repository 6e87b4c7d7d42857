// Times the pipelines that halide_generator has compiled to PIPELINES/WORKLOAD/VARIANT.so.
#include <HalideBuffer.h>
#include <dlfcn.h>

#include <filesystem>
#include <set>

#include "../harness.hpp"
#include "../workloads.hpp"

namespace {

using namespace bench;
using pipeline = int (*)(halide_buffer_t*, halide_buffer_t*);

pipeline load(const std::filesystem::path& file) {
    void* const library = dlopen(file.c_str(), RTLD_NOW);
    void* const entry = library != nullptr ? dlsym(library, "pipeline") : nullptr;
    if (entry == nullptr) {
        std::fprintf(stderr, "%s\n", dlerror());
        std::exit(EXIT_FAILURE);
    }
    return reinterpret_cast<pipeline>(entry);
}

/// A margin of the output is left as it is.
template <class W>
void run_pipelines(int margin = 0) {
    std::error_code has_no_folder;
    std::set<std::filesystem::path> files;
    for (const auto& file : std::filesystem::directory_iterator(PIPELINES "/" + name_of<W>(), has_no_folder))
        if (file.path().extension() == ".so") files.insert(file);

    for (const auto& file : files)
        run_prepared<W>(file.stem(), [&](W& w) {
            const std::vector<int> shape(W::shape.rbegin(), W::shape.rend());
            Halide::Runtime::Buffer<float> in(w.x.data, shape), out(w.out.data, shape);
            for (int d = 0; d < out.dimensions(); ++d) out.crop(d, margin, shape[d] - 2 * margin);
            return [in, out, compute = load(file)]() mutable { compute(in, out); };
        });
}

}  // namespace

int main() {
    note("version", dotted(HALIDE_VERSION_MAJOR, HALIDE_VERSION_MINOR, HALIDE_VERSION_PATCH));
    run_pipelines<workload::softmax<>>();
    run_pipelines<workload::blur<>>();
    run_pipelines<workload::harris<>>();
    run_pipelines<workload::unsharp<>>();
    run_pipelines<workload::heat<>>(1);
}
