#pragma once

#include <string>

#include <accelsched/io/spark_plan.hpp>

namespace accelsched::cli {

std::string plan_text(const io::SparkPlan& plan);
std::string plan_json(const io::SparkPlan& plan);

}  // namespace accelsched::cli
