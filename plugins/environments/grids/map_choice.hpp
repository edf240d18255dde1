// A parameter that is the name of a built-in map, or the rows of a custom map.
#pragma once

#include <string>
#include <vector>

#include <rlhost/parameters.hpp>

#include "map.hpp"

namespace grids {

struct MapChoice {
  std::vector<std::string> names;
  std::string name = names.front();  ///< Empty if the user gave rows.
  Lines lines{};
};

}  // namespace grids

template <>
struct rlhost::ParameterType<grids::MapChoice> {
  static Declaration describe(const grids::MapChoice& initial) {
    Declaration declaration = ParameterType<grids::Lines>::describe({});
    declaration.kinds |= RLHOST_TEXT;
    declaration.choices = initial.names;
    declaration.default_value = {.kind = RLHOST_TEXT, .text = initial.name};
    return declaration;
  }
  static void assign(grids::MapChoice& member, const rlhost_value& value) {
    member.name = value.kind == RLHOST_TEXT ? value.text : "";
    if (value.kind == RLHOST_LIST) ParameterType<grids::Lines>::assign(member.lines, value);
  }
};
