// A call's arguments and outputs in real memory. Each lies at or near an unreadable page.
#pragma once

#include <cstring>

#include "fuzz/trial.hpp"
#include "kiln/ir/interpret.hpp"

namespace fuzz {

inline detail::word load(const void* at, element e) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, at, detail::bytes_of(e));
    if (detail::is_half(e)) bits = detail::format_of(e).widen(static_cast<std::uint32_t>(bits));
    if (detail::computed_as(e) == element::f32)
        return detail::encode(std::bit_cast<float>(static_cast<std::uint32_t>(bits)));
    // A bool that is neither 0 nor 1 must show.
    return e == element::f64 || e == element::boolean ? static_cast<detail::word>(bits)
                                                      : detail::wrap_to(e, bits);
}

void store(void* at, element e, detail::word w);

/// Element `i`, with enough digits to tell it from any other.
std::string show(const ir::array& values, index i);

struct placed_array {
    ir::type type;
    index strides[kiln::max_rank] = {};  // in elements
    std::byte* data = nullptr;
    int arena = 0;
    fuzz::overlap overlap = overlap::none;  // of an output,
    int host = 0;                           // and with which argument or output

    std::vector<std::byte*> addresses() const;
    ir::array read() const;
};

/// They share their arenas, so only the newest may be used.
class call_memory {
public:
    /// Draws the data. The inputs do not depend on the call's overlaps.
    call_memory(const program& p, const call& c, const std::vector<ir::type>& results);

    /// Whether every byte outside the outputs' elements is as it was.
    bool is_otherwise_intact() const;
    /// Even where an output lies over them.
    bool are_inputs_intact() const;

    /// There is plenty of room before it.
    static std::byte* workspace_end();

    std::vector<placed_array> inputs, outputs;

private:
    struct zone {
        std::byte *first = nullptr, *stop = nullptr;
        std::vector<std::byte> before = {};
    };

    void place(placed_array& x, index shift);

    bool is_at_end_;
    zone zones_[most_arguments + most_results];
};

}  // namespace fuzz
