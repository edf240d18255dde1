#include "access_control.hpp"
#include "car_rental.hpp"
#include "casino.hpp"
#include "gambler.hpp"
#include "hot_dog_stand.hpp"
#include "job_scheduling.hpp"

RLHOST_PLUGIN(operations::AccessControl, operations::CarRental, operations::Casino,
              operations::Gambler, operations::HotDogStand, operations::JobScheduling)
