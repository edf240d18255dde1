#include "cart_pole.hpp"
#include "mountain_car.hpp"
#include "mountain_car_continuous.hpp"

RLHOST_PLUGIN(control::MountainCar, control::MountainCarContinuous, control::CartPole)
