#include "jobs/runner/world.hpp"

#include <fmt/core.h>
#include <sched.h>

#include <boost/mpi/collectives/all_gather.hpp>
#include <boost/mpi/collectives/all_reduce.hpp>
#include <boost/mpi/collectives/all_to_all.hpp>
#include <boost/mpi/collectives/broadcast.hpp>
#include <boost/mpi/communicator.hpp>
#include <boost/mpi/environment.hpp>
#include <boost/mpi/operations.hpp>
#include <boost/serialization/string.hpp>
#include <cstdlib>
#include <thread>

#include "io/text/errors.hpp"
#include "io/text/host.hpp"
#include "jobs/runner/progress.hpp"

namespace ranksweep::runner {
namespace {

constexpr int kTag = 0;

int number_in_environment(const char* name) {
  const char* text = std::getenv(name);
  return text == nullptr ? 0 : static_cast<int>(std::strtol(text, nullptr, 10));
}

bool has_launcher() {
  return std::getenv("OMPI_COMM_WORLD_SIZE") != nullptr || std::getenv("PMIX_RANK") != nullptr ||
         std::getenv("PMI_RANK") != nullptr;
}

int launched_ranks() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const int ranks = number_in_environment(name); ranks > 0) return ranks;
  }
  return 0;
}

int usable_cores() {
#ifdef __linux__
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
#endif
  return static_cast<int>(std::max(1U, std::thread::hardware_concurrency()));
}

[[noreturn]] void refuse_lone_ranks(int ranks) {
  if (number_in_environment("SLURM_PROCID") != 0 || number_in_environment("PMI_RANK") != 0) throw text::InputError("");
  throw text::InputError(fmt::format(
      "the launcher started {} tasks that MPI cannot join; use 'mpirun', or 'srun --mpi=pmix' or whichever of "
      "'srun --mpi=list' this MPI was built for",
      ranks));
}

// Without PMI, MPI_Init would abort, and without MPI_Init each task would try to do the whole job. An interactive
// shell is the first task of such a step.
void refuse_srun_without_mpi() {
  const int tasks = number_in_environment("SLURM_STEP_NUM_TASKS");
  const bool interactive = std::getenv("SLURM_PTY_PORT") != nullptr && number_in_environment("SLURM_PROCID") == 0;
  if (tasks >= 2 && !interactive) refuse_lone_ranks(tasks);
}

// MPI's own waits spin, and would take a core from the threads that compute.
template <typename Condition>
void sleep_until(const Condition& holds, std::chrono::microseconds longest_interval) {
  for (std::chrono::microseconds interval(50); !holds(); interval = std::min(2 * interval, longest_interval)) {
    std::this_thread::sleep_for(interval);
  }
}

// Boost.MPI has no barrier that can be polled.
void sleeping_barrier(MPI_Comm ranks) {
  MPI_Request barrier{};
  BOOST_MPI_CHECK_RESULT(MPI_Ibarrier, (ranks, &barrier));
  const auto reached = [&] {
    int done = 0;
    BOOST_MPI_CHECK_RESULT(MPI_Test, (&barrier, &done, MPI_STATUS_IGNORE));
    return done != 0;
  };
  sleep_until(reached, std::chrono::milliseconds(4));
}

struct Outcome {
  int status = 0;
  std::string message;
};

Outcome outcome_of(const std::function<void()>& step) {
  try {
    step();
    return {};
  } catch (const text::InputError& error) {
    return {.status = text::kExitBadInput, .message = error.what()};
  } catch (const text::Stopped& error) {
    return {.status = text::kExitStopped, .message = error.what()};
  } catch (const std::exception& error) {
    return {.status = text::kExitFailed, .message = error.what()};
  }
}

constexpr int kSuccessPriority = 2;

// The outcome with the lowest number is the one to report.
int priority_of(const Outcome& outcome) {
  if (outcome.status == 0) return kSuccessPriority;
  return outcome.status == text::kExitStopped ? 1 : 0;
}

template <typename Message>
void send(const boost::mpi::communicator& ranks, int to, const Message& message) {
  ranks.send(to, kTag, reinterpret_cast<const char*>(&message), sizeof message);
}

template <typename Message>
Message receive(const boost::mpi::communicator& ranks, int from) {
  Message message;
  ranks.recv(from, kTag, reinterpret_cast<char*>(&message), sizeof message);
  return message;
}

}  // namespace

struct World::Mpi {
  boost::mpi::environment environment{boost::mpi::threading::funneled, false};
  boost::mpi::communicator ranks;
  bool agreed_to_fail = false;
};

World::World() {
  if (text::current_host() != nullptr) return;
  if (!has_launcher()) refuse_srun_without_mpi();
  if (!has_launcher() || launched_ranks() == 1) return;
  mpi_ = std::make_unique<Mpi>();
  rank_ = mpi_->ranks.rank();
  size_ = mpi_->ranks.size();
  // With a PMI that it was not built for, MPI starts each task as a world of its own.
  if (size_ == 1 && launched_ranks() > 1) refuse_lone_ranks(launched_ranks());
}

World::~World() {
  // The other ranks would wait for ever for one that leaves unannounced.
  if (mpi_ && std::uncaught_exceptions() > 0 && !mpi_->agreed_to_fail)
    boost::mpi::environment::abort(text::kExitFailed);
}

bool World::is_on_one_node() const {
  if (std::getenv("OMPI_COMM_WORLD_LOCAL_SIZE") != nullptr)
    return number_in_environment("OMPI_COMM_WORLD_LOCAL_SIZE") == size_;
  return size_ == 1 || number_in_environment("SLURM_STEP_NUM_NODES") == 1;
}

void World::run_on_all_ranks(const std::function<void()>& step) const {
  if (size_ == 1) return step();
  Outcome outcome = outcome_of(step);
  sleeping_barrier(mpi_->ranks);
  // One rank reports: a failure goes before a stop, and a lower rank before a higher.
  const int priority = priority_of(outcome);
  const int first = boost::mpi::all_reduce(mpi_->ranks, priority * size_ + rank_, boost::mpi::minimum<int>());
  if (first / size_ == kSuccessPriority) return;
  const int reporter = first % size_;
  // Printed before any rank exits, since a launcher then kills the rest.
  if (rank_ == reporter) {
    const bool name_the_rank = rank_ != 0 && outcome.status != text::kExitStopped;
    announce(fmt::format("ranksweep: {}{}", name_the_rank ? fmt::format("rank {}: ", rank_) : "", outcome.message));
  }
  boost::mpi::broadcast(mpi_->ranks, outcome.status, reporter);
  mpi_->agreed_to_fail = true;
  if (outcome.status == text::kExitBadInput) throw text::InputError("");
  if (outcome.status == text::kExitStopped) throw text::Stopped("");
  throw text::RunError("");
}

std::int64_t World::broadcast(std::int64_t value) const {
  if (size_ > 1) boost::mpi::broadcast(mpi_->ranks, value, 0);
  return value;
}

std::vector<std::string> World::gather(std::string bytes) const {
  std::vector<std::string> gathered;
  if (size_ > 1) boost::mpi::all_gather(mpi_->ranks, bytes, gathered);
  if (size_ == 1) gathered.push_back(std::move(bytes));
  return gathered;
}

std::vector<std::string> World::exchange(const std::vector<std::string>& outgoing) const {
  if (size_ == 1) return outgoing;
  std::vector<std::string> incoming;
  boost::mpi::all_to_all(mpi_->ranks, outgoing, incoming);
  return incoming;
}

BlockBatch World::request_work(const WorkRequest& request) const {
  send(mpi_->ranks, 0, request);
  if (request.wanted == 0) return {};
  sleep_until([&] { return mpi_->ranks.iprobe(0, kTag).has_value(); }, std::chrono::milliseconds(1));
  return receive<BlockBatch>(mpi_->ranks, 0);
}

bool World::serve_request(const std::function<BlockBatch(const WorkRequest&)>& answer) const {
  if (size_ == 1) return false;
  // A probe that finds nothing drives the network, so a second one sees what that brought in.
  auto waiting = mpi_->ranks.iprobe(boost::mpi::any_source, kTag);
  if (!waiting) waiting = mpi_->ranks.iprobe(boost::mpi::any_source, kTag);
  if (!waiting) return false;
  const auto request = receive<WorkRequest>(mpi_->ranks, waiting->source());
  const BlockBatch batch = answer(request);
  if (request.wanted > 0) send(mpi_->ranks, waiting->source(), batch);
  return true;
}

int default_thread_count() {
  if (const int granted = number_in_environment("SLURM_CPUS_PER_TASK"); granted > 0) return granted;
  if (has_launcher()) return 1;
  // Not every site binds a job to its cores.
  const int allocated = number_in_environment("SLURM_CPUS_ON_NODE");
  return allocated > 0 ? std::min(allocated, usable_cores()) : usable_cores();
}

}  // namespace ranksweep::runner
