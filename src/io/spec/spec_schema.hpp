#pragma once

#include "io/format/value.hpp"

namespace ranksweep::spec {

// The JSON Schema (draft 7) of a spec, for editors. It knows each key's usual spelling; the reader takes more.
format::Value spec_schema();

}  // namespace ranksweep::spec
