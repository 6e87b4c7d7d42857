#include "fuzz/kernel_library.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cfenv>
#include <filesystem>
#include <fstream>

#include "fuzz/isolate.hpp"
#include "fuzz/oracle.hpp"

namespace fuzz {
namespace {

void write_source(const std::filesystem::path& path, const std::vector<trial>& trials) {
    std::ofstream out(path);
    out << "#include \"fuzz/entry.hpp\"\n\n";
    for (const trial& t : trials) out << source_of(t.program, "k" + std::to_string(t.seed)) << "\n";
    out << "#pragma GCC visibility push(default)\n"
        << "extern \"C\" const char* fuzz_instruction_set() { return kiln::instruction_set().data(); }\n"
        << "extern \"C\" const fuzz::entry_point fuzz_entries[] = {";
    for (const trial& t : trials) out << "call_k" << t.seed << ", ";
    out << "};\n#pragma GCC visibility pop\n";
}

std::string run_command(std::vector<std::string> words) {
    std::vector<char*> pointers;
    for (std::string& word : words) pointers.push_back(word.data());
    pointers.push_back(nullptr);
    return isolated([&] { return execvp(pointers[0], pointers.data()), "cannot run " + words[0]; }, 0);
}

/// A process chooses its instruction set once, so each choice needs a process.
std::string on_instruction_set(const std::string& name, const std::function<std::string()>& run) {
    return isolated([&] {
        setenv("KILN_MAX_ISA", name.c_str(), 1);
        return run();
    });
}

std::vector<raw_array> raw_arrays(const std::vector<placed_array>& arrays) {
    std::vector<raw_array> all;
    for (const placed_array& x : arrays) {
        raw_array& raw = all.emplace_back(raw_array{x.data, {}, {}});
        std::ranges::copy(x.type.extents, raw.extents);
        std::ranges::copy(x.strides, raw.strides);
    }
    return all;
}

}  // namespace

kernel_library::kernel_library(const std::vector<trial>& trials, const std::vector<std::string>& command) {
    std::string folder = std::filesystem::temp_directory_path() / "kiln-fuzz-XXXXXX";
    if (mkdtemp(folder.data()) == nullptr) throw std::runtime_error("cannot make " + folder);
    const std::string source = folder + "/kernels.cpp", library = folder + "/kernels.so";
    write_source(source, trials);
    std::vector<std::string> words = command;
    words.insert(words.end(), {"-std=c++20", "-shared", "-fPIC", "-fvisibility=hidden", "-pthread", source,
                               "-o", library});
    // A library that is built with -ffast-math may turn off subnormals as it loads, for the oracle too.
    std::fenv_t mode;
    std::fegetenv(&mode);
    if (const std::string fault = run_command(words); !fault.empty())
        error_ = "the compiler fails: " + fault;
    else if (void* const loaded = dlopen(library.c_str(), RTLD_NOW))
        handle_.reset(loaded, dlclose);
    else
        error_ = dlerror();
    std::fesetenv(&mode);
    std::filesystem::remove_all(folder);
    if (!handle_) return;

    entries_ = static_cast<const entry_point*>(dlsym(handle_.get(), "fuzz_entries"));
    const auto chosen = reinterpret_cast<const char* (*)()>(dlsym(handle_.get(), "fuzz_instruction_set"));
    for (const char* const most : {"sse2", "avx2", "avx512"})
        if (const std::string name = on_instruction_set(most, chosen); std::ranges::count(sets_, name) == 0)
            sets_.push_back(name);
}

std::string kernel_library::check(std::size_t i, const trial& t) const {
    if (!handle_) return error_;
    const reference expected(t);
    const auto run = [&](const call_memory& memory, int threads) {
        entries_[i]({raw_arrays(memory.inputs).data(), raw_arrays(memory.outputs).data(), threads,
                     call_memory::workspace_end()});
    };
    for (const std::string& name : sets_)
        if (std::string fault = on_instruction_set(name, [&] { return expected.fault_of(t, run); });
            !fault.empty())
            return fault.insert(0, name + ": ");
    return {};
}

}  // namespace fuzz
