// The data of each part of a report. A view's "view" member names the script in web/ that draws it.
#pragma once

#include "output/value.hpp"
#include "pages/html_report.hpp"
#include "store/reader.hpp"

namespace ranksweep {

Value::Object sweep_view(const ResultFile& file, const HtmlOptions& options, Notes& notes);
Value::Object trace_view(const ResultFile& file, const HtmlOptions& options);

// Whether the file is what `ranksweep validate` prints, as CSV or JSON. It leaves a pipe unread.
bool is_validation_result(const std::string& path);
Value::Object validation_view(const std::string& path, Notes& notes);

// Distributions, and fairness or per-core figures, as the inputs and `options.show` suggest.
Value::Array measured_views(const std::vector<std::string>& inputs, const HtmlOptions& options, Notes& notes);

}  // namespace ranksweep
