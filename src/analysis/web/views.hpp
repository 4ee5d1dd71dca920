// The data of each part of a report. A view's "view" member names the script in web/ that draws it.
#pragma once

#include "analysis/web/html_report.hpp"
#include "io/format/value.hpp"
#include "io/store/reader.hpp"

namespace ranksweep::web {

format::Value::Object sweep_view(const store::ResultFile& file, const HtmlOptions& options, datasets::Notes& notes);
format::Value::Object trace_view(const store::ResultFile& file, const HtmlOptions& options);
// Of a trace file that has a fabric.
format::Value::Object fabric_view(const store::ResultFile& file, const HtmlOptions& options);

// Whether the file is what `ranksweep validate` prints, as CSV or JSON. It leaves a pipe unread.
bool is_validation_result(const std::string& path);
format::Value::Object validation_view(const std::string& path, datasets::Notes& notes);

// Distributions, and fairness or per-core figures, as the inputs and `options.show` suggest.
format::Value::Array measured_views(const std::vector<std::string>& inputs, const HtmlOptions& options,
                                    datasets::Notes& notes);

}  // namespace ranksweep::web
