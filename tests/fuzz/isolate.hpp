// Running a check in a process of its own, so that a crash or a hang is a failure that can be shrunk.
#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <functional>
#include <stdexcept>
#include <string>

namespace fuzz {

/// What `check` returns or throws, or how its process ended. The caller must have no other threads.
inline std::string isolated(const std::function<std::string()>& check, unsigned most_seconds = 300) {
    int ends[2] = {};
    const pid_t child = pipe(ends) == 0 ? fork() : -1;
    if (child < 0) throw std::runtime_error("cannot start a process");
    std::string text;
    if (child == 0) {
        alarm(most_seconds);
        try {
            text = check();
        } catch (const std::exception& e) {
            text = std::string("it throws: ") + e.what();
        }
        _exit(write(ends[1], text.data(), text.size()) == std::ssize(text) ? 0 : 1);
    }
    close(ends[1]);
    char part[4096];
    for (ssize_t n = 0; (n = read(ends[0], part, sizeof(part))) > 0;) text.append(part, n);
    close(ends[0]);
    int status = 0;
    waitpid(child, &status, 0);
    if (WIFSIGNALED(status)) return std::string("it ends with the signal: ") + strsignal(WTERMSIG(status));
    return status == 0 ? text : "it ends with status " + std::to_string(WEXITSTATUS(status));
}

}  // namespace fuzz
