#include "framework/experiment/block_result.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <ranges>
#include <stdexcept>

namespace rlhost::framework {
namespace {

auto* find_by_name(auto& list, const std::string& name) {
  const auto found = std::ranges::find(list, name, [](auto& item) -> auto& { return item.name; });
  return found == list.end() ? nullptr : &*found;
}

}  // namespace

std::vector<double>& BlockResult::get_or_add_statistic(const std::string& name) {
  if (RunStatistic* found = find_by_name(statistics, name)) return found->values;
  return statistics.emplace_back(name, std::vector<double>(run_count, NAN)).values;
}

const RunStatistic* BlockResult::find_statistic(const std::string& name) const {
  return find_by_name(statistics, name);
}

const std::vector<double>& BlockResult::get_statistic(const std::string& name) const {
  if (const RunStatistic* found = find_statistic(name)) return found->values;
  throw std::out_of_range("there is no statistic " + name);
}

const Curve& BlockResult::get_curve(const std::string& name) const {
  if (const Curve* found = find_by_name(curves, name)) return *found;
  throw std::out_of_range("there is no curve " + name);
}

const Snapshot& BlockResult::get_final_snapshot(std::int64_t run) const {
  const auto found = std::ranges::find_last(snapshots, run, &Snapshot::run);
  if (found.empty())
    throw std::out_of_range(std::format("the tables of run {} were not kept", run));
  return found.front();
}

StateTables BlockResult::compute_mean_tables() const {
  StateTables mean = table_sums;
  StateTables::for_each_member([&](const char* /*name*/, auto member) {
    for (double& value : mean.*member) value /= static_cast<double>(summed_run_count);
  });
  return mean;
}

void BlockResult::merge(BlockResult block) {
  for (Curve& curve : block.curves) {
    if (Curve* merged = find_by_name(curves, curve.name)) {
      for (std::size_t i = 0; i < curve.points.size(); ++i)
        merged->points[i].merge(curve.points[i]);
    } else {
      curves.push_back(std::move(curve));
    }
  }
  for (const auto& [name, values] : block.statistics)
    std::ranges::copy(values, get_or_add_statistic(name).begin() + (block.first_run - first_run));
  snapshots.append_range(std::views::as_rvalue(block.snapshots));
  table_sums.add(block.table_sums);
  summed_run_count += block.summed_run_count;
  diverged.append_range(block.diverged);
  seconds += block.seconds;
}

}  // namespace rlhost::framework
