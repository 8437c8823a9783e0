# scripts/check_install.sh has CMake read this after each project(). It lets delcheck, as a
# subproject, hit the ccache entries of a top-level build. Their keys hold paths relative to the
# compiler's working directory, so that must be delcheck's build folder, inside its sources.
if(PROJECT_IS_TOP_LEVEL)
  # The first declaration of a name is the one that counts. Cloning removes the build folder.
  include(FetchContent)
  FetchContent_Declare(delcheck GIT_REPOSITORY ${DELCHECK_GIT_URL} GIT_TAG main
                       SOURCE_DIR ${CLONE_DIR} BINARY_DIR ${CLONE_DIR}/build
                       PATCH_COMMAND ${CMAKE_COMMAND} -E make_directory build)
else()
  set_property(DIRECTORY PROPERTY RULE_LAUNCH_COMPILE "env -C \"${PROJECT_BINARY_DIR}\"")
endif()
