// A fully connected network over a feature vector (Sutton and Barto, section 9.7). From a₀ = x,
//
//   aₗ = f(Wₗ aₗ₋₁ + bₗ)
//
// where f is max(0, ·) or tanh in the hidden layers, and the identity in the last.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <Eigen/Core>

#include <rlhost/random.hpp>

#include "features.hpp"

namespace common {

class Network {
 public:
  enum class Activation { relu, tanh };

  struct Layer {
    Eigen::MatrixXd weights;
    Eigen::VectorXd bias;
    Eigen::VectorXd output;  ///< From the last `forward`.
    Eigen::VectorXd slope;   ///< From the last `backward`: the gradient with respect to the bias.
  };
  std::vector<Layer> layers;

  Network() = default;
  Network(int inputs, std::vector<int> hidden, int outputs, Activation activation)
      : activation_(activation) {
    hidden.push_back(outputs);
    for (const int units : hidden) {
      const Eigen::VectorXd zero = Eigen::VectorXd::Zero(units);
      layers.push_back({Eigen::MatrixXd::Zero(units, inputs), zero, zero, zero});
      inputs = units;
    }
  }

  /// Draws the hidden layers, scaled by the inputs that a unit sees at once so that signals keep
  /// their size. Every output starts at `initial` in every state.
  void initialize(double active_inputs, double initial, rlhost::Random& random) {
    const double gain = activation_ == Activation::relu ? 2 : 1;
    for (Layer& layer : std::span(layers).first(layers.size() - 1)) {
      const double deviation = rlhost::sqrt(gain / active_inputs);
      for (double& w : std::span(layer.weights.data(), layer.weights.size())) {
        w = random.normal(0, deviation);
      }
      active_inputs = static_cast<double>(layer.bias.size());
    }
    layers.back().bias.setConstant(initial);
  }

  /// Returns the outputs, which last until the next call.
  const double* forward(const FeatureVector& x) {
    Layer& first = layers.front();
    first.output = first.bias;
    x.each([&](std::int32_t i, double value) { first.output += value * first.weights.col(i); });
    for (std::size_t l = 1; l < layers.size(); ++l) {
      activate(layers[l - 1].output);
      layers[l].output = layers[l].bias;
      layers[l].output.noalias() += layers[l].weights * layers[l - 1].output;
    }
    return layers.back().output.data();
  }

  /// After `forward(x)`, finds the gradient of the k-th output. Returns its squared length.
  double backward(const FeatureVector& x, int k) {
    layers.back().slope.setZero();
    layers.back().slope[k] = 1;
    double square = 0;
    for (std::size_t l = layers.size() - 1; l > 0; --l) {
      Layer& below = layers[l - 1];
      square += layers[l].slope.squaredNorm() * (1 + below.output.squaredNorm());
      below.slope.noalias() = layers[l].weights.transpose().lazyProduct(layers[l].slope);
      for (Eigen::Index i = 0; i < below.slope.size(); ++i) {
        below.slope[i] *= derivative(below.output[i]);
      }
    }
    double input_square = 0;
    x.each([&](std::int32_t /*index*/, double value) { input_square += value * value; });
    return square + layers.front().slope.squaredNorm() * (1 + input_square);
  }

  /// After `backward(x, k)`, adds amount × that gradient to the weights and biases.
  void ascend(const FeatureVector& x, double amount) {
    for (std::size_t l = 0; l < layers.size(); ++l) {
      Layer& layer = layers[l];
      const auto move = [&](Eigen::Index i, double input) {
        layer.weights.col(i) += (amount * input) * layer.slope;
      };
      layer.bias += amount * layer.slope;
      if (l == 0) {
        x.each(move);
      } else {
        for (Eigen::Index i = 0; i < layer.weights.cols(); ++i) move(i, layers[l - 1].output[i]);
      }
    }
  }

 private:
  void activate(Eigen::VectorXd& units) const {
    if (activation_ == Activation::relu) {
      units = units.cwiseMax(0.0);
    } else {
      for (double& unit : units) unit = 1 - 2 / (rlhost::exp(2 * unit) + 1);
    }
  }

  /// f′, from the value of f.
  [[nodiscard]] double derivative(double output) const {
    return activation_ == Activation::relu ? static_cast<double>(output > 0) : 1 - output * output;
  }

  Activation activation_ = Activation::relu;
};

}  // namespace common
