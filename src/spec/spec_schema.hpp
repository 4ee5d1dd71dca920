#pragma once

#include "output/value.hpp"

namespace ranksweep {

// The JSON Schema (draft 7) of a spec, for editors. It knows each key's usual spelling; the reader takes more.
Value spec_schema();

}  // namespace ranksweep
