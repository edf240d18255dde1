# All that building and testing rlhost takes, with no need for root. See docs/install.md.
name: rlhost
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gcc >=16
  - gxx >=16
  - cmake >=4.4
  - ninja
  - cli11
  - eigen >=3.4
  - libboost-devel >=1.74
  - libhwy >=1.0.3
  - nlohmann_json >=3.11
  - plotly
  - spdlog
  - xxhash
  # For the tests.
  - gmock
  - jsonschema
  - rapidcheck
