// Rebuilds the point behind a row of a result file.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "core/search/sweep.hpp"

namespace ranksweep::spec {

// The row's cell in a column, as CSV output spells it: "8", "true" (or "1"), "selective".
using CellText = std::function<std::string(std::string_view column)>;

// `sweep` is that of `load_spec_text` on the file's stored spec. It reads the column `setting` and the layout's
// columns. The layout has passed `check_layout`. Throws InputError when the row does not belong to the sweep.
parallel::Point stored_point(const search::Sweep& sweep, const CellText& cell);

}  // namespace ranksweep::spec
