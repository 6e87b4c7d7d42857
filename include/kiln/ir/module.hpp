#pragma once

#include <string_view>

#include "kiln/ir/operation.hpp"

namespace kiln::ir {

/// Named blocks that run in order. The first block's arguments are the function's; the last ends in `return`.
class function : public detail::handle<function> {
public:
    using handle::handle;
    static constexpr const char* noun = "function";

    constexpr std::string_view name() const { return store().name_at(record().name); }
    constexpr function next() const {
        return {store_, id_ + 1 < store().functions.size() ? id_ + 1 : detail::none};
    }

    constexpr block body() const { return {store_, record().first_block}; }
    constexpr auto blocks() const { return detail::chain<block, &block::next>(body()); }
    constexpr block add_block() const {
        const int added =
            store().blocks.push_back({id_, detail::none, detail::none, detail::none, detail::none, true});
        int* link = &record().first_block;
        while (*link != detail::none) link = &store_->blocks[*link].next;
        *link = added;
        return {store_, added};
    }

    constexpr value argument(int i) const { return body().argument(i); }
    constexpr value add_argument(const type& t) const { return body().add_argument(t); }

    /// The variable of that name, which is added if it is new.
    constexpr value variable(std::string_view name, const type& t) const {
        for (const value v : body().arguments())
            if (v.name() == name) return v;
        return body().add_argument(t, name);
    }

    /// The `return` whose operands are the results; null until there is one.
    constexpr operation terminator() const {
        operation last;
        for (const block b : blocks()) last = b.back();
        return last && last.code() == opcode::ret ? last : operation();
    }

private:
    constexpr detail::function_record& record() const { return store().functions.items[id_]; }
};

constexpr function block::parent() const { return {store_, record().function}; }

/// Owns functions and all that is in them. Handles point into it, so it is neither copied nor moved.
class module {
public:
    constexpr module() = default;
    module(const module&) = delete;
    module& operator=(const module&) = delete;
    constexpr ~module() = default;

    constexpr function add_function(std::string_view name) {
        if (find(name)) detail::fail("ir: there is already a function named ", name);
        const function added(&store_, store_.functions.push_back({store_.name_id(name), detail::none}));
        added.add_block();
        return added;
    }

    /// The function that was added first.
    constexpr function entry() { return {&store_, store_.functions.empty() ? detail::none : 0}; }
    constexpr auto functions() { return detail::chain<function, &function::next>(entry()); }

    /// Null if there is none of that name.
    constexpr function find(std::string_view name) { return {&store_, store_.find_function(name)}; }

    /// The size that stands for the `slot`th run-time integer of a call.
    constexpr index symbol(int slot) { return store_.algebra().input(slot); }

    /// A fault in the program is recorded, not thrown, so that a constant expression can show it.
    constexpr void report(std::string_view message) { store_.report(message); }
    /// The first fault reported; empty if none was.
    constexpr std::string_view error() const {
        return store_.error.empty() ? "" : std::string_view(store_.error.data(), store_.error.size());
    }

    friend constexpr detail::ir_store& store_of(module& m) { return m.store_; }

private:
    detail::ir_store store_;
};

}  // namespace kiln::ir
