# Runs the quick tests, then the deep level in four shards, and merges their reports.
# Set the repository variable DELCHECK_GIT_URL to the address of delcheck's repository.
name: delcheck
on: [push, pull_request]

jobs:
  build:
    runs-on: ubuntu-latest
    container: debian:12
    env:
      DELCHECK_GIT_URL: ${{ vars.DELCHECK_GIT_URL }}
    steps:
      - run: >
          apt-get update && apt-get install -y g++ cmake ninja-build git dpkg-dev file
          flatbuffers-compiler libflatbuffers-dev libabsl-dev libcli11-dev
          libgmock-dev libgtest-dev libpugixml-dev nlohmann-json3-dev libxnnpack-dev
          libeigen3-dev libpthreadpool-dev libtomlplusplus-dev
      - uses: actions/checkout@v4
      - name: Package and install delcheck
        run: |
          git clone --depth 1 "$DELCHECK_GIT_URL" delcheck
          cmake -S delcheck -B delcheck/build -G Ninja -DDELCHECK_BUILD_TESTS=OFF
          cmake --build delcheck/build
          cpack --config delcheck/build/CPackConfig.cmake -G DEB -B packages
          apt-get install -y ./packages/delcheck_*.deb
      - name: Build and test the delegate
        run: |
          cmake -S . -B build -G Ninja -DCMAKE_BUILD_TYPE=Release
          cmake --build build
          ctest --test-dir build -j "$(nproc)" --output-on-failure
      - uses: actions/upload-artifact@v4
        with:
          name: binaries
          path: |
            packages/*.deb
            build/libdelcheck_example.so

  shard:
    needs: build
    runs-on: ubuntu-latest
    container: debian:12
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    env:
      SHARD: ${{ matrix.shard }}
      SHARDS: ${{ strategy.job-total }}
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: binaries
      - run: apt-get update && apt-get install -y ./packages/delcheck_*.deb
      # A finding or a gap is for the merged report to give.
      - run: >
          delcheck run build/libdelcheck_example.so --level deep --shard "$SHARD/$SHARDS"
          --out shard || test -f shard/report.json
      - uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: shard

  report:
    needs: shard
    runs-on: ubuntu-latest
    container: debian:12
    steps:
      - uses: actions/download-artifact@v4
      - run: apt-get update && apt-get install -y ./binaries/packages/delcheck_*.deb
      - run: delcheck report shard-*/report.json --out merged
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: report
          path: merged
