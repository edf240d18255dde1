// Reads the input as a model in CSV and as one in JSON.
#include "plugins/environments/table/csv.hpp"
#include "plugins/environments/table/json.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace rlhost::fuzz {
namespace {

constexpr rlhost_host test_host{
    sizeof(rlhost_host), 100'000'000, [](std::int32_t /*level*/, const char* /*message*/) {},
    [](std::int64_t count, void (*work)(void*, std::int64_t), void* data) {
      for (std::int64_t i = 0; i < count; ++i) work(data, i);
    },
    []() -> std::int64_t { return 0; }};

void check_model(const table::NamedTransitions& model) {
  const std::set<std::string> distinct(model.states.begin(), model.states.end());
  require(distinct.size() == model.states.size(), "states have different names");
  std::size_t row_count = 0;
  for (int state = 0; state < std::ssize(model.states); ++state) {
    for (const int action : model.transitions.get_actions(state)) {
      double sum = 0;
      for (const table::Row& row : model.transitions.get_rows(state, action)) {
        require(row.state == state && row.action == action, "rows are grouped");
        require(row.next_state < std::ssize(model.states), "a next state has a name");
        require(row.probability >= 0 && std::isfinite(row.reward), "numbers are in range");
        sum += row.probability;
        ++row_count;
      }
      require(std::abs(sum - 1) <= 1e-6, "probabilities sum to 1");
    }
  }
  require(row_count > 0 && row_count == model.transitions.rows.size(), "every row is found");
}

template <class Read>
void read_model(Read read) {
  try {
    table::RowCollector collector({"model"}, Host(&test_host));
    read(collector);
    check_model(std::move(collector).finish());
  } catch (const Invalid& error) {
    require(std::string_view(error.what()).starts_with("model, line "), "errors give the line");
  }
}

/// Serialises each record's line and cells, reading the text in chunks of `chunk_size` bytes.
std::string serialise_records(std::string_view rest, std::size_t chunk_size) {
  std::string serialised;
  for (std::int64_t line = 1; !rest.empty();) {
    const std::string_view chunk =
        rest.substr(0, table::find_record_boundary(rest, chunk_size, ','));
    for (table::CsvRecordReader records(chunk, ',', line); records.read_next();) {
      serialised += std::to_string(records.line);
      for (const std::string_view cell : records.cells) serialised.append(1, '\0').append(cell);
    }
    line += table::count_line_ends(chunk);
    rest.remove_prefix(chunk.size());
  }
  return serialised;
}

void read_input(std::string_view input) {
  read_model([&](table::RowCollector& collector) { table::CsvReader(collector).read(input); });
  read_model([&](table::RowCollector& collector) { table::JsonReader(input, collector).read(); });
  // No input is long enough for the reader's own chunk size, so this uses a smaller one.
  require(serialise_records(input, 16) == serialise_records(input, input.size()),
          "records do not depend on the chunk size");
}

}  // namespace
}  // namespace rlhost::fuzz

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  // The plugin rejects an empty file before either reader sees it.
  if (size > 0) rlhost::fuzz::read_input({reinterpret_cast<const char*>(data), size});
  return 0;
}
