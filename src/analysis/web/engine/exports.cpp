// What web/engine.js calls. It writes a request where `ranksweep_request` says, and reads the answer up to its zero
// byte.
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

const char* ranksweep_best() { return (exchanged_text() = ranksweep::web::answer_best(exchanged_text())).c_str(); }
}
