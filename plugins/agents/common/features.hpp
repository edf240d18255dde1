// Feature vectors x(s) (Sutton and Barto, section 9.5), from d inputs u scaled to [0, 1]:
//
//   table         a 1 for the state
//   aggregation   a 1 for the cell of a grid that holds u
//   tiles         a 1 for each of several displaced grids
//   raw           1, u₁ .. u_d
//   polynomial    Π uᵢ^cᵢ       for each c in {0 .. order}^d, with c₁ changing fastest
//   fourier       cos(π c·u)    likewise
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <rlhost/parameters.hpp>
#include <rlhost/task.hpp>

#include "inputs.hpp"
#include "tile_coding.hpp"

namespace common {

struct FeatureChoice {
  enum class Type { automatic, table, aggregation, tiles, raw, polynomial, fourier };

  Type type = Type::automatic;
  std::vector<std::string> inputs{};
  std::vector<std::array<double, 2>> bounds{};
  int order = 3;
  int tilings = usual_tilings;
  std::vector<int> tiles{8};
  std::vector<double> widths{};

  void declare(rlhost::Parameters& p) {
    p.choice("type", type,
             {"auto", "table", "aggregation", "tiles", "raw", "polynomial", "fourier"},
             "auto is raw for a network, else table where there are states, else tiles");
    p.add("inputs", inputs,
          "The factors or real coordinates to use; by default the real observation, or without "
          "one every factor");
    p.add("bounds", bounds, "[low, high] for each input, in place of the environment's")
        .range(-1e100, 1e100);
    p.add("order", order, "The highest power or frequency of each input").range(0, 1000);
    p.add("tilings", tilings, "The number of displaced grids in tile coding").range(1, 1024);
    p.add("tiles", tiles, "The cells or tiles along each input").at_least(1);
    p.add("widths", widths, "In place of `tiles`: a cell's or tile's width in each input's units")
        .range(1e-100, 1e100);
  }
};

/// Binary features are given by the indices of their ones, and others by all of their values.
/// One of the two is empty. They last until the vector is next encoded into.
struct FeatureVector {
  std::span<const std::int32_t> ones{};
  std::vector<double> values{};
  std::vector<std::int32_t> storage{};  ///< For ones that are not looked up.
  std::vector<double> sines{};          ///< Working space for the Fourier basis.

  /// Calls visit(index, value) for at least every feature that is not 0.
  template <class Visit>
  void each(Visit visit) const {
    for (const std::int32_t i : ones) visit(i, 1.0);
    for (std::int32_t i = 0; i < std::ssize(values); ++i) visit(i, values[i]);
  }
};

/// A view of a vector that has the usual number of ones, so that loops over it unroll.
struct UsualTiles {
  explicit UsualTiles(const FeatureVector& x) : ones(x.ones.data()) {}

  template <class Visit>
  RLHOST_INLINE void each(Visit visit) const {
    for (int t = 0; t < usual_tilings; ++t) visit(ones[t], 1.0);
  }

  const std::int32_t* ones;
};

/// Copies share all of their memory, and any thread may encode.
class Features {
 public:
  using Type = FeatureChoice::Type;

  Features() = default;
  Features(const FeatureChoice& choice, const rlhost::Spaces& spaces) : type_(choice.type) {
    if (type_ == Type::automatic) type_ = spaces.states() > 0 ? Type::table : Type::tiles;
    const auto recipe = std::make_shared<Recipe>();
    recipe_ = recipe;
    recipe->order = choice.order;
    recipe->inputs = find_inputs(spaces, choice.inputs);
    if (!choice.bounds.empty()) set_bounds(recipe->inputs, choice.bounds);

    if (type_ == Type::table) {
      if (spaces.states() == 0) {
        throw rlhost::Invalid("features",
                              "a table needs states, and observations are real vectors");
      }
      active_ = 1;
      set_size(static_cast<double>(spaces.states()));
    } else if (type_ == Type::aggregation || type_ == Type::tiles) {
      recipe->tiling = make_tiling(choice, recipe->inputs);
      active_ = recipe->tiling.tilings();
      set_size(recipe->tiling.size());
      look_ahead(*recipe, spaces.states());
    } else if (type_ == Type::raw) {
      set_size(static_cast<double>(recipe->inputs.size() + 1));
    } else {
      double terms = 1;
      for (std::size_t i = 0; i < recipe->inputs.size(); ++i) terms *= choice.order + 1;
      set_size(terms);
    }
  }

  [[nodiscard]] std::int32_t size() const { return size_; }
  /// The ones in each vector of binary features. 0 for others, whose first feature is constant.
  [[nodiscard]] int active() const { return active_; }
  /// The largest value of x·x.
  [[nodiscard]] double largest_square() const { return active_ > 0 ? active_ : size_; }

  /// Whether every input is a factor of the state.
  [[nodiscard]] bool by_state() const {
    return std::all_of(recipe_->inputs.begin(), recipe_->inputs.end(),
                       [](const Input& input) { return input.count > 0; });
  }

  /// Accounts for the three vectors that a learner holds, each with as much working space.
  void reserve_vectors(rlhost::Task& task) const {
    if (active_ == 0) task.reserve(6, size_);
  }

  /// A vector with room to encode into.
  [[nodiscard]] FeatureVector blank() const {
    return {.values = std::vector<double>(active_ == 0 ? size_ : 0),
            .storage = std::vector<std::int32_t>(active_),
            .sines = std::vector<double>(type_ == Type::fourier ? size_ : 0)};
  }

  /// Whether every state's ones were found in advance, so that `ones_of` serves.
  [[nodiscard]] bool tabulated() const { return known_ != nullptr; }
  /// `Active` must be `active()`.
  template <std::size_t Active>
  [[nodiscard]] std::span<const std::int32_t, Active> ones_of(std::int64_t state) const {
    return std::span<const std::int32_t, Active>(known_ + state * Active, Active);
  }

  RLHOST_INLINE void encode(const rlhost::Observation& observation, FeatureVector& x) const {
    if (known_ != nullptr) {
      x.ones = {known_ + observation.state * active_, static_cast<std::size_t>(active_)};
    } else if (active_ == usual_tilings) {
      x.ones = x.storage;
      recipe_->tiling.find_usual(observation, x.storage.data());
    } else {
      compute(observation, x);
    }
  }

 private:
  static constexpr std::int32_t most_features = 1 << 28;
  static constexpr std::int64_t most_known = 1 << 22;

  struct Recipe {
    std::vector<Input> inputs;
    int order = 0;
    TileCoding tiling;
    std::vector<std::int32_t> known;  ///< [state][tiling]
  };

  void set_size(double size) {
    if (size > most_features) {
      throw rlhost::Invalid("features",
                            rlhost::text("there would be ", size, " features, and the limit is ",
                                         most_features, ": use coarser ones, or fewer `inputs`"));
    }
    size_ = static_cast<std::int32_t>(size);
  }

  static TileCoding make_tiling(const FeatureChoice& choice, const std::vector<Input>& inputs) {
    TileCoding tiling(choice.type == Type::aggregation ? 1 : choice.tilings);
    if (choice.widths.empty()) {
      const auto tiles = per_input(choice.tiles, inputs, "tiles");
      for (std::size_t i = 0; i < inputs.size(); ++i) tiling.cut_into(inputs[i], tiles[i]);
    } else {
      const auto widths = per_input(choice.widths, inputs, "widths");
      for (std::size_t i = 0; i < inputs.size(); ++i) tiling.cut_every(inputs[i], widths[i]);
    }
    return tiling;
  }

  /// Finds every state's tiles in advance, if the state settles them and there are not too many.
  void look_ahead(Recipe& recipe, std::int64_t states) {
    if (!by_state() || states > most_known / active_) return;
    recipe.known.resize(states * active_);
    for (std::int64_t state = 0; state < states; ++state) {
      recipe.tiling.find({.state = state}, &recipe.known[state * active_]);
    }
    known_ = recipe.known.data();
  }

  void compute(const rlhost::Observation& observation, FeatureVector& x) const {
    x.ones = x.storage;
    if (type_ == Type::table) {
      x.storage[0] = static_cast<std::int32_t>(observation.state);
    } else if (active_ > 0) {
      recipe_->tiling.find(observation, x.storage.data());
    } else if (type_ == Type::raw) {
      raw(observation, x.values.data());
    } else if (type_ == Type::polynomial) {
      polynomial(observation, x.values.data());
    } else {
      fourier(observation, x.values.data(), x.sines.data());
    }
  }

  void raw(const rlhost::Observation& observation, double* out) const {
    *out++ = 1;
    for (const Input& input : recipe_->inputs) *out++ = input.scaled(observation);
  }

  /// Each input appends the terms so far, multiplied by each of its powers.
  void polynomial(const rlhost::Observation& observation, double* terms) const {
    terms[0] = 1;
    std::int64_t count = 1;
    for (const Input& input : recipe_->inputs) {
      const double u = input.scaled(observation);
      for (std::int64_t i = 0; i < count * recipe_->order; ++i) terms[count + i] = terms[i] * u;
      count *= recipe_->order + 1;
    }
  }

  /// The real parts of the polynomial's terms in exp(iπu), which takes two cosines for each input.
  void fourier(const rlhost::Observation& observation, double* cosines, double* sines) const {
    cosines[0] = 1;
    sines[0] = 0;
    std::int64_t count = 1;
    for (const Input& input : recipe_->inputs) {
      const double u = input.scaled(observation);
      const double cosine = rlhost::cos_pi(u);
      const double sine = rlhost::cos_pi(u - 0.5);
      for (std::int64_t i = 0; i < count * recipe_->order; ++i) {
        const double c = cosines[i];
        const double s = sines[i];
        cosines[count + i] = c * cosine - s * sine;
        sines[count + i] = s * cosine + c * sine;
      }
      count *= recipe_->order + 1;
    }
  }

  const std::int32_t* known_ = nullptr;
  int active_ = 0;
  std::int32_t size_ = 0;
  Type type_ = Type::table;
  std::shared_ptr<const Recipe> recipe_;
};

/// The features of the state acted in and of the next, each encoded once.
class StepFeatures {
 public:
  void prepare(const Features& features) { pair_.fill(features.blank()); }
  FeatureVector& now() { return pair_[now_]; }
  FeatureVector& next() { return pair_[1 - now_]; }
  void advance() { now_ = 1 - now_; }

 private:
  std::size_t now_ = 0;
  std::array<FeatureVector, 2> pair_;
};

}  // namespace common
