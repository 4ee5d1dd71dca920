#include "io/datasets/moments.hpp"

#include <algorithm>

namespace ranksweep::datasets {
namespace {

template <typename Transform>
Moments transformed_moments(const Series& values, Transform transform) {
  if (values.empty()) return {};
  const double origin = transform(values[0]);
  double least = origin;
  double most = origin;
  CompensatedSum sum;
  values.for_each([&](double raw) {
    const double value = transform(raw);
    sum.add(value - origin);
    least = std::min(least, value);
    most = std::max(most, value);
  });
  const double offset = sum.value() / static_cast<double>(values.size());

  CompensatedSum squares;
  CompensatedSum products;
  double previous = 0;
  values.for_each([&](double raw) {
    const double deviation = (transform(raw) - origin) - offset;
    squares.add(deviation * deviation);
    products.add(deviation * previous);
    previous = deviation;
  });
  const double lag1 = squares.value() > 0 ? products.value() / squares.value() : kUnknown;
  return {static_cast<std::int64_t>(values.size()), origin, offset, squares.value(), least, most, lag1};
}

}  // namespace

Moments moments_of(const Series& values) {
  return transformed_moments(values, [](double value) { return value; });
}

Moments moments_of_distances(const Series& values, double centre) {
  return transformed_moments(values, [centre](double value) { return std::abs(value - centre); });
}

}  // namespace ranksweep::datasets
