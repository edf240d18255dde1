// Everything that a plugin needs. A library lists its classes once:
//
//   RLHOST_PLUGIN(MyProblem, MyLearner)
//
// Each class is default-constructible, has the static strings `name` and `help`, and may declare
// parameters (parameters.hpp). Its other members determine its kind: a finite problem
// (outcomes.hpp), a simulator (simulator.hpp), a learner (learner.hpp) or a planner (planner.hpp).
//
// A library of one kind compiles faster with only one of these two headers.
#pragma once

#include <rlhost/agent.hpp>
#include <rlhost/environment.hpp>
