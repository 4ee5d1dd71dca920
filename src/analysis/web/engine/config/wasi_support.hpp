// What the spec's readers need, and the C++ library for WebAssembly lacks. It leads their source in that build alone.
#pragma once

#include <charconv>
#include <cstdlib>
#include <exception>
#include <string>

extern "C" {

// engine.js raises the message as its own error, and then drops the engine.
[[noreturn]] void ranksweep_refuse(const char* message);

// Nothing unwinds, so a throw ends the call.
[[gnu::used]] inline void* __cxa_allocate_exception(std::size_t bytes) noexcept { return std::malloc(bytes); }
[[gnu::used]] inline void __cxa_throw(void* error, void* /*type*/, void* /*destroy*/) {
  ranksweep_refuse(static_cast<std::exception*>(error)->what());
}
}

#if _LIBCPP_VERSION < 200000
namespace std {

inline from_chars_result from_chars(const char* first, const char* last, double& number) {
  const string text(first, last);
  char* end = nullptr;
  number = strtod(text.c_str(), &end);
  return {first + (end - text.c_str()), end == text.c_str() ? errc::invalid_argument : errc()};
}

}  // namespace std
#endif
