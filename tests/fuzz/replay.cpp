// Replaces libFuzzer in a regular build: calls the fuzz target on every file in a directory.
#include <filesystem>
#include <fstream>
#include <iostream>
#include <iterator>
#include <vector>

#include "tests/fuzz/fuzz.hpp"

std::size_t LLVMFuzzerMutate(std::uint8_t* /*data*/, std::size_t size, std::size_t /*capacity*/) {
  return size;
}

int main(int argc, char** argv) {
  int replayed_count = 0;
  for (const auto& entry : std::filesystem::directory_iterator(argc == 2 ? argv[1] : "")) {
    std::cout << entry.path().filename().string() << '\n'
              << std::flush;  // So that the name is visible after a crash.
    std::ifstream file(entry.path(), std::ios::binary);
    const std::vector<std::uint8_t> input(std::istreambuf_iterator<char>(file), {});
    LLVMFuzzerTestOneInput(input.data(), input.size());
    ++replayed_count;
  }
  return replayed_count > 0 ? 0 : 1;
}
