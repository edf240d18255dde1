# Embeds the files of page/ in a source file, and copies Plotly.js into the build tree.

file(GLOB python_packages "$ENV{CONDA_PREFIX}/lib/python3*/site-packages"
  "$ENV{VIRTUAL_ENV}/lib/python3*/site-packages")
find_file(RLHOST_PLOTLY NAMES plotly.min.js plotly.js
  PATHS ${python_packages} /usr/share/python3-plotly PATH_SUFFIXES plotly/package_data
  NO_CMAKE_FIND_ROOT_PATH DOC "Plotly.js, version 2 or later")
if(NOT RLHOST_PLOTLY)
  message(FATAL_ERROR "Reports need Plotly.js: install Debian's python3-plotly or conda-forge's "
    "plotly, or name the file with -DRLHOST_PLOTLY=PATH.")
endif()
configure_file(${RLHOST_PLOTLY} ${PROJECT_BINARY_DIR}/${RLHOST_PLOTLY_FILE} COPYONLY)

# Sets a variable to the files' contents as C++ literals, separated by commas.
function(rlhost_literals variable)
  set(literals "")
  set(separator "")
  foreach(file IN LISTS ARGN)
    file(READ ${file} contents)
    string(APPEND literals "${separator}R\"embedded(${contents})embedded\"sv")
    set(separator ",\n")
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  set(${variable} "${literals}" PARENT_SCOPE)
endfunction()

file(GLOB scripts CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/page/*.js)
rlhost_literals(page_head ${CMAKE_CURRENT_LIST_DIR}/page/head.html)
rlhost_literals(page_style ${CMAKE_CURRENT_LIST_DIR}/page/style.css)
rlhost_literals(page_scripts ${scripts})
configure_file(${CMAKE_CURRENT_LIST_DIR}/page.cpp.in page.cpp @ONLY)
target_sources(rlhost_framework PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/page.cpp)
