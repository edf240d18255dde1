#include "framework/mpi/relay.hpp"

#include <algorithm>
#include <thread>

#include "framework/base/error.hpp"
#include "framework/base/platform.hpp"

namespace rlhost::framework {
namespace {

bool is_mpi_rank() {
  if (get_environment_variable("RLHOST_MPI") == "0") return false;
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}) {
    if (const std::string size = get_environment_variable(name); !size.empty()) return size != "1";
  }
  return !get_environment_variable("PMIX_RANK").empty() &&
         get_environment_variable("SLURM_STEP_NUM_TASKS") != "1";
}

}  // namespace

std::optional<Relay> Relay::join(SharedWorkerState& state) {
  if (!is_mpi_rank()) return std::nullopt;
  const std::filesystem::path module = get_install_prefix() / RLHOST_MPI_MODULE += library_suffix;
  if (!std::filesystem::exists(module)) {
    throw InputError(
        "this rlhost was built without MPI, so it cannot distribute a study over ranks; "
        "RLHOST_MPI=0 lets each process run on its own");
  }
  void* const create = load_symbol(module, create_communicator_symbol);
  if (create == nullptr)
    throw InputError(module.string() + " belongs to another release of rlhost");
  Communicator* communicator = reinterpret_cast<CreateCommunicator*>(create)();
  state.rank = communicator->rank;
  state.rank_count = communicator->rank_count;
  // A launcher may bind several ranks to the same cores.
  const auto total_cores = static_cast<int>(std::thread::hardware_concurrency());
  state.core_count =
      std::clamp(total_cores / communicator->local_rank_count, 1, get_usable_core_count());
  return Relay(state, communicator);
}

void Relay::reset_channel() {
  for (RingBuffer* ring : {&state_->to_worker, &state_->from_worker})
    ring->written_count = ring->read_count = 0;
  channel_ = MessageChannel(state_->from_worker, state_->to_worker);
}

bool Relay::forward_messages() {
  while (auto message = channel_.receive()) communicator_->send(std::move(*message));
  while (auto message = communicator_->receive()) {
    is_job_finished_ = is_job_finished_ || (message->peer == 0 && message->bytes.empty());
    if (!is_job_finished_) channel_.send(std::move(*message));
  }
  return !is_job_finished_;
}

int Relay::finish(int status) {
  if (communicator_->rank == 0) {
    for (int rank = 1; rank < communicator_->rank_count; ++rank) communicator_->send({rank, ""});
  } else if (!is_job_finished_) {
    communicator_->send({0, ""});
    while (forward_messages() && state_->interrupt_signal == 0)
      std::this_thread::sleep_for(MessageChannel::poll_period);
  }
  communicator_->finish();
  // The other ranks take over the blocks of one that failed, so only rank 0 knows the outcome.
  return communicator_->rank == 0 ? status : 0;
}

}  // namespace rlhost::framework
