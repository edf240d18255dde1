// Classes with one error each, for authoring_test. A comment that begins with "error:" gives
// the expected diagnostic for the class, and no other error may appear.
#include <memory>

#include <rlhost/plugin.hpp>
#include <rlhost/simd.hpp>

using namespace rlhost;

struct WithMetadata {
  static constexpr auto name = "named";
  static constexpr auto help = "Help";
};
struct FiniteBase : WithMetadata {
  using State = int;
  Description describe() const;
  void outcomes(State, int, Outcomes<State>&) const;
};
struct SteppedBase : WithMetadata {
  Description describe() const;
  void reset(Random&);
  Step step(int, Random&);
};
struct ActorBase : WithMetadata {
  void prepare(Task&);
  int act(const Observation&, Random&);
};
struct LearnerBase : ActorBase {
  void learn(const Transition&, Random&);
};
struct SimdBase : WithMetadata {
  void prepare(Task&);
  template <class L> typename L::Index act(const L&);
  template <class L> void learn(const L&);
};

// Valid classes: a data member may have any name, and a member may be overloaded, static or a template.
struct DataNames final : LearnerBase {
  int visits = 0, policy = 0;
};
struct Overloads : FiniteBase {
  int start = 0;
  static bool terminal(State);
  static bool terminal(State, State);
  template <class S> bool legal(S, int) const;
 private:
  std::string render(State) const;
};
const auto* const valid_entry = detail::Library::entry<DataNames, Overloads>();

// error: the class lacks `describe`, `act` or `plan`
struct NoEntryPoint : WithMetadata {};
// error: the class needs `static constexpr auto name = "..."`, and `help`
struct NonStaticName : LearnerBase { const char* name = "x"; };
// error: the class needs a public constructor with no arguments
struct NoDefaultConstructor : LearnerBase { explicit NoDefaultConstructor(int); };
// error: `declare` must be public, in the form `void declare(Parameters&)`
struct DeclareByValue : FiniteBase { void declare(Parameters); };
// error: `parameters` would be ignored: name it `declare`, or make it private
struct MisnamedDeclare : FiniteBase { void parameters(Parameters&); };

// error: the class lacks `Description describe()`
struct MissingDescribe : WithMetadata { using State = int; void outcomes(int, int, Outcomes<int>&) const; };
// error: the class lacks `void outcomes(State, int action, Outcomes<State>&) const`
struct MisnamedOutcomes : WithMetadata { using State = int; Description describe(); void outcome(int, int, Outcomes<int>&) const; };
// error: the class lacks a public type `State`
struct MissingStateType : WithMetadata { Description describe(); void outcomes(int, int, Outcomes<int>&) const; };
// error: `State` must be an integer, or a struct of an int for each factor
struct RealState : FiniteBase { struct State { double x; }; };
// error: `outcomes` must be const
struct NonConstOutcomes : FiniteBase { void outcomes(State, int, Outcomes<State>&); };
// error: `start` must be public, in the form `void start(Outcomes<State>&) const`
struct ReturnsStart : FiniteBase { State start() const; };
// error: `terminal` must be public, in the form `bool terminal(State) const`
class PrivateTerminal : public FiniteBase { bool terminal(State) const; };
// error: `is_legal` would be ignored: name it `legal`, or make it private
struct MisnamedLegal : FiniteBase { bool is_legal(State, int) const; };

// error: the class lacks `std::int64_t state() const` or `void observe(std::span<double>) const`
struct MissingObservation : SteppedBase { int state = 0; };
// error: `step` must be public, in the form `Step step(int action, Random&)`
struct ReturnsReward : SteppedBase { int state() const; double step(int, Random&); };

// error: the class lacks `void learn(const Transition&, Random&)`
struct MisnamedLearn : ActorBase { void update(const Transition&, Random&); };
// error: `act` must be public, in the form `int act(const Observation&, Random&)`
struct RandomByValue : LearnerBase { int act(const Observation&, Random); };
// error: `prepare` must be public, in the form `void prepare(Task&)`
struct PrepareByValue : LearnerBase { void prepare(Task); };
// error: `action_values` must be const
struct NonConstActionValues : LearnerBase { void action_values(const Observation&, std::span<double>); };
// error: `action_value` would be ignored: name it `action_values`, or make it private
struct MisnamedActionValues : LearnerBase { void action_value(const Observation&, std::span<double>) const; };
// error: write `static constexpr std::uint64_t needs`
struct NonStaticNeeds : LearnerBase { std::uint64_t needs = 0; };
// error: each run gets a copy
struct NonCopyable : LearnerBase { std::unique_ptr<int> data; };
// error: `plan` must be const
struct NonConstPlan : WithMetadata { void plan(const PlanRequest&, Solution&); };

// error: the class lacks `void allocate(simd::Storage&)`
struct MissingAllocate : SimdBase {};
// error: `state_value` must be public, in the form `double state_value([lane,] const Observation&) const`
struct MissingLaneParameter : SimdBase { void allocate(simd::Storage&); double state_value(const Observation&) const; };

RLHOST_PLUGIN(NoEntryPoint, NonStaticName, NoDefaultConstructor, DeclareByValue, MisnamedDeclare,
              MissingDescribe, MisnamedOutcomes, MissingStateType, RealState, NonConstOutcomes, ReturnsStart, PrivateTerminal, MisnamedLegal,
              MissingObservation, ReturnsReward, MisnamedLearn, RandomByValue, PrepareByValue, NonConstActionValues, MisnamedActionValues,
              NonStaticNeeds, NonCopyable, NonConstPlan, MissingAllocate, MissingLaneParameter)

struct InvalidParameters {
  enum class Kind { a } kind;
  double rate;
  // error: neither `declare` nor a parameter can be const
  void declare(Parameters& p) const { p.add("rate", rate, "").range(0, 1); }
  // error: `add` takes no parameter of this type; for an enum, use `choice`
  void declare_kind(Parameters& p) { p.add("kind", kind, ""); }
};
