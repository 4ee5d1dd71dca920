// SIGUSR1, SIGTERM, SIGHUP and SIGINT ask a run to save its progress and stop.
#pragma once

namespace ranksweep::runner {

// A second Ctrl-C ends the process at once. Under nohup, SIGHUP stays ignored.
void catch_stop_signals();

bool stop_requested();

// Throws Stopped once a signal has arrived. It costs one atomic load.
void throw_if_stop_requested();

}  // namespace ranksweep::runner
