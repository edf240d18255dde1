#include "cliff_walking.hpp"
#include "corner_grid.hpp"
#include "frozen_lake.hpp"
#include "ice_lake.hpp"
#include "jump_grid.hpp"
#include "maze.hpp"
#include "racetrack.hpp"
#include "random_walk.hpp"
#include "taxi.hpp"
#include "windy_grid.hpp"

RLHOST_PLUGIN(grids::CornerGrid, grids::JumpGrid, grids::CliffWalking, grids::WindyGrid,
              grids::Maze, grids::IceLake, grids::FrozenLake, grids::Taxi, grids::Racetrack,
              grids::RandomWalk)
