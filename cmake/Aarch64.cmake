# The toolchain file for 64-bit Arm Linux, with Debian's cross compiler. DELCHECK_SYSROOT is a
# folder of unpacked arm64 packages, which scripts/cross_build.sh makes.

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)

list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES DELCHECK_SYSROOT)
set(CMAKE_FIND_ROOT_PATH ${DELCHECK_SYSROOT})
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
foreach(kind LIBRARY INCLUDE PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()

# The program and its plugins find their libraries in their own folder. The older kind of tag also
# holds for the libraries that those libraries need.
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
set(CMAKE_INSTALL_RPATH "$ORIGIN;$ORIGIN/..;$ORIGIN/../lib")
foreach(kind EXE MODULE)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT
      "-Wl,--disable-new-dtags,-rpath-link,${DELCHECK_SYSROOT}/usr/lib/aarch64-linux-gnu")
endforeach()
