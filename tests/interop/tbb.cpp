#include "kiln/interop/tbb.hpp"

#include <oneapi/tbb/global_control.h>

#include "interop/executor_checks.hpp"

TEST_CASE("oneTBB is an executor") {
    const tbb::global_control even_on_one_core(tbb::global_control::max_allowed_parallelism, 3);
    tbb::task_arena arena(3);
    const kiln::tbb_executor named(arena);
    CHECK(named.concurrency() == 3);
    checks::check_executor(named);

    int arena_size = 0;
    named.run(1, [&](int) { arena_size = kiln::tbb_executor().concurrency(); });
    CHECK(arena_size == 3);
    arena.execute([] {
        const kiln::tbb_executor current;
        checks::on_two_threads(current, [](int) {});
    });
}

TEST_CASE("cancelling the caller's group skips no task") {
    std::atomic<int> ran = 0;
    tbb::task_group group;
    group.run_and_wait([&] {
        group.cancel();
        kiln::tbb_executor().run(4, [&](int) { ++ran; });
    });
    CHECK(ran == 4);
}
