#include "run/child.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <system_error>

namespace heddle::command {
namespace {

constexpr int cannot_execute = 126;
constexpr int not_found = 127;

// Returns only if it fails, with the exit status.
int execute(const std::vector<std::string>& program) {
  std::vector<char*> arguments;
  arguments.reserve(program.size() + 1);
  for (const std::string& argument : program) arguments.push_back(const_cast<char*>(argument.c_str()));
  arguments.push_back(nullptr);
  execvp(arguments[0], arguments.data());
  const int error = errno;
  std::fprintf(stderr, "heddle: cannot run '%s': %s\n", arguments[0], std::generic_category().message(error).c_str());
  return error == ENOENT ? not_found : cannot_execute;
}

void require(bool worked, const char* doing) {
  if (!worked) throw std::system_error(errno, std::generic_category(), doing);
}

int relay_signals(pid_t child, const sigset_t& signals) {
  for (int status = 0;;) {
    siginfo_t info{};
    const int signal = sigwaitinfo(&signals, &info);
    if (signal == SIGCHLD && waitpid(child, &status, WNOHANG) == child) return status;
    // The terminal has sent its own to the child as well, but for a hang-up, which only a session's leader gets.
    const bool has_it = info.si_code == SI_KERNEL && (signal == SIGINT || signal == SIGQUIT || signal == SIGWINCH);
    if (signal < 0 || signal == SIGCHLD || has_it || info.si_pid == child) continue;
    kill(child, signal);
  }
}

}  // namespace

void become(const std::vector<std::string>& program) { _exit(execute(program)); }

Ending supervise(const std::vector<std::string>& program) {
  sigset_t signals;
  sigset_t mask;
  sigfillset(&signals);
  // Job control stops a whole process group, this one included.
  for (const int signal : {SIGTSTP, SIGTTIN, SIGTTOU}) sigdelset(&signals, signal);
  pthread_sigmask(SIG_BLOCK, &signals, &mask);
  const auto on_child = std::signal(SIGCHLD, SIG_DFL);

  // A start that works closes the pipe with nothing written.
  std::array<int, 2> failure{};
  require(pipe2(failure.data(), O_CLOEXEC) == 0, "making a pipe");
  const pid_t parent = getpid();
  const pid_t child = fork();
  require(child >= 0, "starting the program");
  if (child == 0) {
    // SIGKILL cannot be passed on in any other way.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(cannot_execute);
    std::signal(SIGCHLD, on_child);
    pthread_sigmask(SIG_SETMASK, &mask, nullptr);
    const int status = execute(program);
    [[maybe_unused]] const auto written = write(failure[1], "", 1);
    _exit(status);
  }
  close(failure[1]);
  // Whoever is at the other end of these should see them close when the program closes them.
  close(STDIN_FILENO);
  close(STDOUT_FILENO);
  char sign = 0;
  const bool started = read(failure[0], &sign, 1) == 0;
  return {started, relay_signals(child, signals)};
}

void end_as(const Ending& ending) {
  if (WIFEXITED(ending.status)) _exit(WEXITSTATUS(ending.status));
  const int signal = WTERMSIG(ending.status);
  prctl(PR_SET_DUMPABLE, 0);  // The core that matters is the program's.
  std::signal(signal, SIG_DFL);
  sigset_t one;
  sigemptyset(&one);
  sigaddset(&one, signal);
  pthread_sigmask(SIG_UNBLOCK, &one, nullptr);
  std::raise(signal);
  _exit(128 + signal);
}

}  // namespace heddle::command
