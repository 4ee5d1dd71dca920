#pragma once

namespace ranksweep::text {

const char* program_version();
// The git commit that was built, or "unknown" outside a checkout.
const char* program_revision();

}  // namespace ranksweep::text
