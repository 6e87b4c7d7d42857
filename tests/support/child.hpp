#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <initializer_list>

namespace support {

/// Calls `f` in a child process, which is ended if it hangs. Gives what a shell would: 0 if `f` returns true,
/// 1 if it returns false or throws, and 128 plus the number of a signal.
template <class Function>
int status_of_child(const Function& f) {
    std::fflush(nullptr);
    const pid_t child = fork();
    if (child == 0) {
        for (const int number : {SIGSEGV, SIGABRT}) std::signal(number, SIG_DFL);  // not Catch2's report
        alarm(60);
        try {
            _exit(f() ? 0 : 1);
        } catch (...) {
            _exit(1);
        }
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) != child) return -1;
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

}  // namespace support
