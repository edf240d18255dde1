find_package(Boost CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
rlhost_add_family(plugin.cpp LINK Boost::headers nlohmann_json::nlohmann_json)
