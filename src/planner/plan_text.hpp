// What `plan` prints.
#pragma once

#include "output/table.hpp"
#include "planner/planner.hpp"

namespace ranksweep {

// JSON and CSV have a row for each layout. They say in a warning why a job has none.
std::string render_plan(const Space& space, const std::vector<JobAdvice>& jobs, const PlanGoal& goal, Format format);

// Each job's best layouts as launch arguments. Throws RunError when a job has none.
std::string plan_arguments(const std::vector<JobAdvice>& jobs, const PlanGoal& goal, std::size_t count);

}  // namespace ranksweep
