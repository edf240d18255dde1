# Cross-compiles for 64-bit Windows with conda-forge's gxx_win-64, and runs executables under Wine.
# `./build.sh windows` installs the compiler into build/mingw. If it is not there, PATH is searched.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR x86_64)
block()
  cmake_path(SET mingw_directory NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../../build/mingw/bin)
  find_program(CMAKE_C_COMPILER x86_64-w64-mingw32-gcc HINTS ${mingw_directory} REQUIRED)
  find_program(CMAKE_CXX_COMPILER x86_64-w64-mingw32-g++ HINTS ${mingw_directory} REQUIRED)
  find_program(CMAKE_RC_COMPILER x86_64-w64-mingw32-windres HINTS ${mingw_directory} REQUIRED)
endblock()
set(CMAKE_CROSSCOMPILING_EMULATOR wine)
list(APPEND CMAKE_PROJECT_TOP_LEVEL_INCLUDES ${CMAKE_CURRENT_LIST_DIR}/debian-headers.cmake)
