# `cmake --install` and CPack. Nothing that is installed holds its prefix, so it can be moved.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(headers_dir ${CMAKE_INSTALL_INCLUDEDIR}/delcheck)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/delcheck)
# The program looks for its plugins here, whatever CMAKE_INSTALL_LIBDIR is.
cmake_path(SET plugins_dir NORMALIZE ${CMAKE_INSTALL_BINDIR}/../lib/delcheck)

set(plugins delcheck_fake_simple delcheck_fake_fp16)
if(DELCHECK_BUILD_EXAMPLE)
  list(APPEND plugins delcheck_example)
endif()
# Dependencies outside the system's folders, such as conda's, must still be found.
set_target_properties(delcheck ${plugins} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS ${plugins} LIBRARY DESTINATION ${plugins_dir})

# All that `cmake --install` needs, which is much less than `all` with the tests.
add_custom_target(delcheck_installable)
add_dependencies(delcheck_installable delcheck ${plugins})

# Two export sets, because only the second needs other packages.
set_target_properties(delcheck_abi PROPERTIES EXPORT_NAME abi)
install(TARGETS delcheck delcheck_abi EXPORT delcheck-program INCLUDES DESTINATION ${headers_dir})
foreach(name base interpreter_shim graphs simple_delegate fp16_delegate harness suites workflows
             testing)
  set_target_properties(delcheck_${name} PROPERTIES EXPORT_NAME ${name})
  add_dependencies(delcheck_installable delcheck_${name})
  install(TARGETS delcheck_${name} EXPORT delcheck-libraries INCLUDES DESTINATION ${headers_dir})
endforeach()
include(cmake/PublicHeaders.cmake)
install(EXPORT delcheck-program NAMESPACE delcheck:: DESTINATION ${package_dir})
install(EXPORT delcheck-libraries NAMESPACE delcheck:: DESTINATION ${package_dir})

set(version_file ${PROJECT_BINARY_DIR}/delcheckConfigVersion.cmake)
write_basic_package_version_file(${version_file} COMPATIBILITY AnyNewerVersion)
install(FILES cmake/delcheckConfig.cmake cmake/DelcheckTests.cmake ${version_file}
        DESTINATION ${package_dir})

install(DIRECTORY docs examples TYPE DOC REGEX "/examples/(build|delcheck-out)[^/]*$" EXCLUDE)

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_VERSION ${PROJECT_VERSION})
set(CPACK_PACKAGE_CONTACT "The delcheck authors")
set(CPACK_PACKAGE_DESCRIPTION "It finds what a delegate partitions, falls back or computes wrongly.")
set(CPACK_PACKAGE_FILE_NAME delcheck-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS
    "libabsl-dev, libflatbuffers-dev, libgmock-dev, libpugixml-dev, libssl-dev, zlib1g-dev")
include(CPack)
