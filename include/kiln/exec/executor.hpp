#pragma once

#include <type_traits>

#include "kiln/simd/float_mode.hpp"

namespace kiln {
namespace KILN_DETAIL {

/// A reference to something that can be called with a task number.
class task_ref {
public:
    template <class Function>
        requires(!std::is_same_v<std::remove_cv_t<Function>, task_ref>)
    explicit task_ref(Function& function)
        : function_(&function), call_([](const void* erased, int task) {
              (*static_cast<Function*>(const_cast<void*>(erased)))(task);
          }) {}

    void operator()(int task) const { call_(function_, task); }

private:
    const void* function_;
    void (*call_)(const void*, int);
};

}  // namespace KILN_DETAIL

/// Something that runs work in parallel. `concurrency()` is its number of workers. `run(count, f)` calls
/// `f(task)` once for each task in `[0, count)`, on any threads, and returns when all are done.
/// kiln never asks for more tasks than there are workers, and no task waits for another.
template <class E>
concept executor = requires(E& e, detail::task_ref f) {
    static_cast<int>(e.concurrency());
    e.run(1, f);
};

namespace KILN_DETAIL {

/// A reference to any executor, for code that is not a template. The default runs on the calling thread.
class executor_ref {
public:
    constexpr executor_ref() = default;

    template <class E>
        requires(!std::is_same_v<std::remove_cv_t<E>, executor_ref> && executor<E>)
    constexpr executor_ref(E& e) : executor_(&e), operations_(&operations_for<E>) {}

    constexpr bool is_given() const { return executor_ != nullptr; }

    constexpr int concurrency() const {
        const int workers = executor_ == nullptr ? 1 : operations_->concurrency(executor_);
        return workers < 1 ? 1 : workers;
    }

    /// Each task runs in the caller's floating-point mode, or the bits of a result would depend on the
    /// thread.
    template <class Function>
    constexpr void run(int count, Function&& f) const {
        if (executor_ == nullptr || count <= 1) {
            for (int task = 0; task < count; ++task) f(task);
        } else {
            share(count, task_ref(f));
        }
    }

private:
    [[gnu::noinline]] void share(int count, task_ref body) const {
        const float_mode callers;
        const auto in_callers_mode = [&](int task) {
            const float_mode_guard mode(callers);
            body(task);
        };
        operations_->run(executor_, count, task_ref(in_callers_mode));
    }

    struct operations {
        int (*concurrency)(const void*);
        void (*run)(const void*, int, task_ref);
    };

    template <class E>
    static E& restore(const void* erased) {
        return *static_cast<E*>(const_cast<void*>(erased));
    }

    template <class E>
    static constexpr operations operations_for{
        [](const void* e) { return static_cast<int>(restore<E>(e).concurrency()); },
        [](const void* e, int count, task_ref f) { restore<E>(e).run(count, f); }};

    const void* executor_ = nullptr;
    const operations* operations_ = nullptr;
};

}  // namespace KILN_DETAIL
}  // namespace kiln
