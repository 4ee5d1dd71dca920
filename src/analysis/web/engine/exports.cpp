// What web/engine.js calls. It writes a request where `ranksweep_request` says, and reads the answer up to its zero
// byte.
#include "analysis/web/engine/config/config.hpp"
#include "analysis/web/engine/engine.hpp"

namespace {

// The request, and then its answer.
std::string& exchanged_text() {
  static std::string text;
  return text;
}

}  // namespace

extern "C" {

char* ranksweep_request(std::size_t bytes) {
  exchanged_text().resize(bytes);
  return exchanged_text().data();
}

const char* ranksweep_estimate() {
  return (exchanged_text() = ranksweep::web::answer_estimate(exchanged_text())).c_str();
}

// From engine.js.
#ifdef __wasm__
void ranksweep_progress(double share);
#else
static void ranksweep_progress(double /*share*/) {}
#endif

const char* ranksweep_best() {
  return (exchanged_text() = ranksweep::web::answer_best(exchanged_text(), ranksweep_progress)).c_str();
}

const char* ranksweep_config() { return (exchanged_text() = ranksweep::web::answer_config(exchanged_text())).c_str(); }
}
