#include "io/output/streams.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "io/output/rules.hpp"
#include "io/text/host.hpp"
#include "io/text/text.hpp"

namespace ranksweep::output {

void guard_standard_streams() {
  // Unlike SIG_IGN, a handler that does nothing is not inherited by sbatch.
  struct sigaction action{};
  action.sa_handler = [](int /*signal*/) {};
  action.sa_flags = SA_RESTART;
  sigaction(SIGPIPE, &action, nullptr);
  sigaction(SIGXFSZ, &action, nullptr);

  // open() returns the lowest free number, so a closed stream's would go to the next file. The placeholder is opened
  // in the wrong direction, so that using the stream still fails as it does when closed.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) >= 0) continue;
    if (open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY) < 0) throw_write_error("/dev/null");
  }
}

void announce(const std::string& line) {
  if (text::current_host() == nullptr) std::fputs((text::printable(line, true) + "\n").c_str(), stderr);
}

}  // namespace ranksweep::output
