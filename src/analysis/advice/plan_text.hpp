// What `plan` prints.
#pragma once

#include "analysis/advice/planner.hpp"
#include "io/format/table.hpp"

namespace ranksweep::advice {

// JSON and CSV have a row for each layout. They say in a warning why a job has none.
std::string render_plan(const search::Space& space, const std::vector<JobAdvice>& jobs, const PlanGoal& goal,
                        format::Format format);

// A sentence that sets a layout of one's own beside the job's best.
std::string comparison_text(const parallel::Point& own, const JobAdvice& job, format::Format format);

// Each job's best layouts as launch arguments. Throws RunError when a job has none.
std::string plan_arguments(std::string_view target, const std::vector<JobAdvice>& jobs, const PlanGoal& goal,
                           std::size_t count);

}  // namespace ranksweep::advice
