#pragma once

#include "kiln/ir/store.hpp"
#include "kiln/util/error.hpp"

namespace kiln::KILN_DETAIL {

/// What every handle of the IR is: its module's records and a position in them. The default is null.
template <class Self>
class handle {
public:
    constexpr handle() = default;
    constexpr handle(ir_store* store, int id) : store_(id == none ? nullptr : store), id_(id) {}

    constexpr explicit operator bool() const { return store_ != nullptr; }
    constexpr bool operator==(const handle&) const = default;

    /// A small number, unique among its kind in the module, for indexing side tables.
    constexpr int id() const { return id_; }

    friend constexpr ir_store& store_of(const handle& h) { return h.store(); }

protected:
    // Accessors are single expressions, since clang limits the statements that a constant expression runs.
    constexpr ir_store& store() const { return store_ != nullptr ? *store_ : refuse_null(); }
    [[noreturn]] static ir_store& refuse_null() { fail("ir: use of a null ", Self::noun); }

    ir_store* store_ = nullptr;
    int id_ = none;
};

/// A linked chain as a range. It reads a link before it yields the item, so the item may be removed.
template <class Link, Link (Link::*Next)() const, auto Project = nullptr>
class chain {
public:
    class iterator {
    public:
        constexpr iterator() = default;
        constexpr explicit iterator(Link at) : at_(at), next_(at ? (at.*Next)() : at) {}
        constexpr auto operator*() const {
            if constexpr (std::is_null_pointer_v<decltype(Project)>)
                return at_;
            else
                return (at_.*Project)();
        }
        constexpr iterator& operator++() { return *this = iterator(next_); }
        constexpr bool operator==(const iterator& other) const { return at_.id() == other.at_.id(); }

    private:
        Link at_, next_;
    };

    constexpr explicit chain(Link first) : first_(first) {}
    constexpr iterator begin() const { return iterator(first_); }
    constexpr iterator end() const { return {}; }

private:
    Link first_;
};

}  // namespace kiln::KILN_DETAIL
