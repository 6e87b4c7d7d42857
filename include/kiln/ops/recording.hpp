// Where a body's operations go. A constant expression has no globals, so every value points here.
#pragma once

#include <cstdint>
#include <string_view>

#include "kiln/ir/builder.hpp"

namespace kiln::KILN_DETAIL {

/// Of two operands of one kind, the stronger gives the element type.
enum class strength : std::uint8_t { literal, scalar, tensor };

/// Numbers and sizes become operations only when an operation needs them, so they belong to no function.
enum class value_form : std::uint8_t { unassigned, number, size, recorded };

struct value_state {
    value_form form = value_form::unassigned;
    kiln::element element = kiln::element::f32;  // past f64, it only steers promotion: see `computed_as`
    detail::strength strength = detail::strength::literal;
    bool has_twin = false;
    int id = none;            // if recorded
    word bits = 0;            // of a number
    index twin = 0;           // a weak integer as a size, which a call can check
    bool is_short = false;    // a tensor of 32-bit integers that come from tensors of 16 bits or fewer
    bool is_product = false;  // though it may since have changed its sign, its type or its shape
};

inline constexpr std::string_view too_large = "kernel: too large";

struct recording;

/// A counted reference; the last one frees a recording that holds values made only of numbers.
///
/// In a constant expression, g++ 12 destroys the result of `c ? f() : x` twice. So nothing in ops/ makes a
/// value, or anything else with a destructor, in an arm of `?:`. It does the same to the elements when it
/// copies a std::array, so nothing copies one of values.
class recording_ref {
public:
    constexpr recording_ref() = default;
    constexpr explicit recording_ref(recording* target);
    constexpr recording_ref(const recording_ref& other);
    constexpr recording_ref& operator=(const recording_ref& other) noexcept;
    constexpr ~recording_ref();

    constexpr recording* get() const { return target_; }
    constexpr recording* operator->() const { return target_; }

    friend constexpr void meet(recording_ref& home, const recording_ref& other);

private:
    recording* target_ = nullptr;
};

/// A `kiln::arg` that is in scope.
struct binding {
    std::string_view name;
    value_state state;
    bool is_used = false;
};

/// The copies that one block has of a detached recording's values.
struct adoption {
    recording_ref source;
    int block = none;
    list<int> copies;
};

struct recording {
    constexpr recording(ir::module& m, std::string_view function)
        : module(&m), store(&store_of(m)), block(m.add_function(function).body().id()) {}

    ir::module* module;
    ir_store* store;
    int block;
    bool is_detached = false;  // It owns its module, in which operation i gives value i.
    bool is_copied = false;    // into another detached one, where its values lose their identity
    bool is_too_large = false;
    int open_loops = 0;  // Their operations may not be copied elsewhere.
    int references = 0;  // if it is detached
    int operations = 0;  // as the store's `most_operations` counts them
    list<int> bypassed;  // values whose sources were read in their stead, which a derivative would miss
    list<binding> bindings;
    list<adoption> adoptions;
    /// Recent broadcasts of two types, so that their extents are not worked out and checked again.
    struct {
        int first, second, result_plus_one;
    } broadcasts[16] = {};

    constexpr ir::function function() const { return ir::block(store, block).parent(); }

    constexpr void refuse_size() {
        is_too_large = true;
        if (!store->error.empty()) return;
        const auto message = join(too_large, ": it has over ", store->most_operations,
                                  " operations; split it, or raise KILN_MAX_OPERATIONS");
        store->report(message.view());
    }

    /// The id here of value `id` of a detached recording.
    constexpr int adopt(const recording_ref& source, int id) {
        if (is_detached) {
            // Two detached recordings that remembered each other would never be freed.
            list<int> copies;
            source->is_copied = true;
            return copy_up_to(*source->store, id, copies);
        }
        int at = adoptions.size() - 1;
        while (at >= 0 && (adoptions[at].source.get() != source.get() || adoptions[at].block != block)) --at;
        if (at < 0) at = adoptions.push_back({source, block, {}});
        return copy_up_to(*source->store, id, adoptions[at].copies);
    }

private:
    constexpr int copy_up_to(const ir_store& from, int id, list<int>& copies) const {
        while (copies.size() <= id) {
            const operation_record& r = from.operations[copies.size()];
            const int op = store->insert(r.code, block, none);
            for (int i = 0; i < r.operands; ++i)
                store->add_operand(op, copies[from.operands[r.first_operand + i].source]);
            for (int i = 0; i < r.attributes; ++i) {
                word attribute = from.attributes[r.first_attribute + i];
                if (r.code == ir::opcode::foreign)
                    attribute = store->foreign.push_back(from.foreign.items[attribute]);
                store->add_attribute(op, attribute);
            }
            copies.push_back(
                store->add_result(op, store->type_id(from.types[from.values[r.first_result].type])));
        }
        return copies[id];
    }
};

constexpr recording_ref::recording_ref(recording* target)
    : target_(target != nullptr && target->is_detached ? (++target->references, target) : target) {}

constexpr recording_ref::recording_ref(const recording_ref& other)
    : target_(other.target_ != nullptr && other.target_->is_detached
                  ? (++other.target_->references, other.target_)
                  : other.target_) {}

// Out of line, g++ cannot mistake a counted reference for a use after free.
[[gnu::noinline]] constexpr void release(recording* target) {
    if (--target->references > 0) return;
    delete target->module;
    delete target;
}

constexpr recording_ref::~recording_ref() {
    if (target_ != nullptr && target_->is_detached) release(target_);
}

// NOLINTNEXTLINE(bugprone-unhandled-self-assignment): the same target changes nothing
constexpr recording_ref& recording_ref::operator=(const recording_ref& other) noexcept {
    if (target_ == other.target_) return *this;
    recording* const old = target_;
    if (target_ = other.target_; target_ != nullptr && target_->is_detached) ++target_->references;
    if (old != nullptr && old->is_detached) release(old);
    return *this;
}

constexpr recording_ref detached_recording() {
    auto* const fresh = new recording(*new ir::module, "numbers");
    fresh->is_detached = true;
    return recording_ref(fresh);
}

/// Makes `home` the recording that suits both: a kernel's own, or one that is in a loop, or else the longer.
/// Errors come along.
constexpr void meet(recording_ref& home, const recording_ref& other) {
    if (other.target_ == nullptr || other.target_ == home.target_) return;
    if (home.target_ == nullptr) {
        home = other;
        return;
    }
    if (!home->is_detached && !other->is_detached) fail("kiln: values of two different traces were mixed");
    const bool moves =
        home->is_detached && (!other->is_detached || other->open_loops > home->open_loops ||
                              (other->open_loops == home->open_loops &&
                               other->store->operations.size() > home->store->operations.size()));
    const recording_ref left = moves ? home : other;
    if (moves) home = other;
    if (!left->store->error.empty()) home->store->report(left->module->error());
}

namespace operators {
/// A base class through which lookup finds the operators, so that they stay out of all other expressions.
struct found_by_lookup {};
}  // namespace operators

}  // namespace kiln::KILN_DETAIL
