// Rebuilds the point behind a row of a result file, from its setting and its layout. The row's `point` plays no part,
// since another release may number the points differently, or leave this one out of `auto`.
#pragma once

#include <functional>
#include <optional>

#include "core/search/sweep.hpp"

namespace ranksweep::spec {

// The row's cell in a column, as CSV output spells it: "8", "true" (or "1"), "selective". Empty when the file has no
// such column.
using CellText = std::function<std::optional<std::string>(std::string_view column)>;

// `sweep` is that of `load_spec_text` on the file's stored spec. A layout key without a column has the spec's one
// value, or else its default. The layout has passed `check_layout`. Throws InputError, starting with `file`, when the
// row does not belong to the sweep.
search::ChosenPoint stored_point(const search::Sweep& sweep, const CellText& cell, const std::string& file);

}  // namespace ranksweep::spec
