// The fuzzer's programs on a device, against the interpreter. They are traced, scheduled and written as
// device source at run time, so none costs a C++ compilation.
#include <cstdlib>
#include <iostream>
#include <kiln/gpu.hpp>
#include <map>

#include "fuzz/oracle.hpp"
#include "fuzz/traced.hpp"
#include "gpu/spills.hpp"

namespace {

using namespace fuzz;
using kiln::index;
namespace offload = detail::offload;

constexpr const char* usage = R"(usage: random_programs run FIRST COUNT     runs them on the first device
       random_programs nvrtc FIRST COUNT   compiles their CUDA form, which must not spill
       random_programs source FIRST COUNT  prints them
Seeds run from FIRST. The status is 1 if any fails.
)";

/// A program up to its device source.
struct translated {
    explicit translated(const program& given) : made(given) {
        kiln::passes::simplify(made.module);
        detail::schedule_options options{.sums_areas = false};
        for (std::size_t k = 0; k < given.arguments.size(); ++k) {
            is_number[k] = !given.arguments[k].is_tensor();
            if (given.arguments[k].kind != argument_kind::strided)
                options.dense_arguments |= std::uint64_t{1} << k;
        }
        scheduled = schedule(made.module.entry(), options);
        p = {view_lists(scheduled), is_number};
    }
    translated(const translated&) = delete;

    bool has_device_form() const { return *offload::operation_without_device_form(p) == 0; }

    traced made;
    detail::program scheduled;
    bool is_number[most_arguments] = {};
    offload::device_program p;
};

/// A copy on the device of the memory that a call's arrays span, with the same overlaps and alignment.
class mirror {
public:
    mirror(offload::queue& q, const call_memory& memory) : queue_(q) {
        for (const auto* const arrays : {&memory.inputs, &memory.outputs})
            for (const placed_array& x : *arrays)
                for (std::byte* const at : x.addresses()) {
                    zone& z = zones_[x.arena];
                    z.first = z.first == nullptr ? at : std::min(z.first, at);
                    z.stop = std::max(z.stop, at + detail::bytes_of(x.type.element));
                }
        for (auto& [arena, z] : zones_) {
            const std::vector<std::byte> padded = with_margins(z);
            z.copy = q.upload(padded.data(), std::ssize(padded));
        }
    }

    offload::placement placement_of(const placed_array& x, bool is_number) const {
        offload::placement found;
        std::ranges::copy(x.strides, found.strides.begin());
        if (is_number) std::memcpy(&found.bits, x.data, detail::bytes_of(x.type.element));
        if (const auto z = zones_.find(x.arena); z != zones_.end() && !x.addresses().empty())
            found.at = {z->second.copy.get(), z->second.margin() + (x.data - z->second.first)};
        return found;
    }

    void copy_back() const {
        for (const auto& [arena, z] : zones_) {
            std::vector<std::byte> padded = with_margins(z);
            queue_.device->read(padded.data(), {z.copy.get()}, std::ssize(padded));
            std::copy_n(padded.begin() + z.margin(), z.stop - z.first, z.first);
            if (padded != with_margins(z)) throw std::runtime_error("a byte beside the arrays was written");
        }
    }

private:
    struct zone {
        std::byte *first = nullptr, *stop = nullptr;
        offload::queue::allocation copy{nullptr, {nullptr}};

        index margin() const {
            return 256 + static_cast<index>(reinterpret_cast<std::uintptr_t>(first) % 256);
        }
    };

    static std::vector<std::byte> with_margins(const zone& z) {
        std::vector<std::byte> padded(z.margin() + (z.stop - z.first) + 256, std::byte{0x7B});
        std::copy(z.first, z.stop, padded.begin() + z.margin());
        return padded;
    }

    offload::queue& queue_;
    std::map<int, zone> zones_;
};

/// How often each kind of kernel was launched.
std::map<std::string, int> launched;

void run_on(offload::queue& q, const translated& own, const offload::prepared_program& prepared,
            const call_memory& memory) {
    const mirror copy(q, memory);
    std::vector<offload::placement> arguments;
    arguments.reserve(own.p.arguments);
    for (int k = 0; k < own.p.arguments; ++k)
        arguments.push_back(copy.placement_of(memory.inputs[k], own.is_number[k]));
    offload::device_call call(q, prepared, own.made.integers.data(), arguments);
    for (int i = 0; i < own.p.results; ++i) {
        const placed_array& x = memory.outputs[i];
        call.set_output(i, copy.placement_of(x, false),
                        {x.type.extents, static_cast<std::size_t>(x.type.rank)});
    }
    // A stale workspace must do no harm.
    const std::vector<std::byte> stale(call.lay_out(call.is_redirected), std::byte{0x7F});
    const auto workspace = q.upload(stale.data(), std::ssize(stale));
    call.run(offload::given_workspace{{workspace.get()}, std::ssize(stale)});
    for (const auto& sweep : call.launches)
        for (const offload::grid& g : sweep)
            ++launched[g.given->of.prefix() + std::string(g.blocks() > 1 ? " of several blocks" : "")];
    copy.copy_back();
    q.finish();
}

std::string fault_on(offload::queue& q, const trial& t) try {
    const translated own(t.program);
    if (!own.has_device_form()) return {};
    const offload::prepared_program prepared(own.p, own_source(own.p), offload::uses_f64(own.p));
    return reference(t).fault_of(t,
                                 [&](const call_memory& memory, int) { run_on(q, own, prepared, memory); });
} catch (const std::exception& e) {
    return std::string("it throws: ") + e.what();
}

/// Building costs far more than calling, so a program gets several calls, up to sizes that have many blocks.
bool passes_on(offload::queue& q, const trial& first) {
    std::vector<trial> calls{first};
    for (const double work : {1e3, 1e4, 3e4, 2e5})
        calls.push_back(vary(first, static_cast<int>(calls.size()), work));
    for (const trial& t : calls) {
        const std::string fault = fault_on(q, t);
        if (fault.empty()) continue;
        std::cout << "seed " << t.seed << " fails: " << fault << "\n" << describe(t) << std::flush;
        return false;
    }
    return true;
}

bool passes(std::string_view mode, const trial& t, const translated& own) {
    if (mode == "source") {
        std::cout << describe(t) << offload::whole_source(kiln::gpu::api::opencl, own_source(own.p));
        return true;
    }
    if (mode == "nvrtc") {
        const std::string fault =
            support::fault_in_cuda(offload::whole_source(kiln::gpu::api::cuda, own_source(own.p)));
        if (!fault.empty()) std::cout << "seed " << t.seed << " fails: " << fault << "\n";
        return fault.empty();
    }
    static const auto q = offload::open_first_queue();
    return passes_on(*q, t);
}

}  // namespace

int main(int argc, char** argv) try {
    const std::string_view mode = argc == 4 ? argv[1] : "";
    if (mode != "run" && mode != "nvrtc" && mode != "source") return std::cerr << usage, 2;
    int failures = 0;
    std::uint64_t seed = std::stoull(argv[2]);
    for (int left = std::stoi(argv[3]); left > 0; ++seed) {
        const trial t = generate(seed);
        std::cerr << "seed " << seed << "\r";  // for a crash
        // A program that sorts, or calls the processor's code, does not count.
        if (const translated own(t.program); own.has_device_form())
            failures += passes(mode, t, own) ? 0 : 1, --left;
    }
    for (const auto& [kind, count] : launched) std::cout << kind << ": " << count << "\n";
    std::cout << mode << ", " << argv[3] << " programs from seed " << argv[2] << " to " << seed - 1 << ": "
              << failures << " failed\n";
    return failures > 0 ? 1 : 0;
} catch (const std::exception& e) {
    std::cerr << "random_programs: " << e.what() << "\n";
    return 2;
}
