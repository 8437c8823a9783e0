# Runs delcheck from ctest. docs/ctest-and-ci.md describes the arguments.
cmake_policy(VERSION 3.22)

# delcheck_add_tests(<target, path or bundled name> [NAME name]
#                    [OPTIONS key=value...] [PRECISION name] [ALLOW spec...] [BASELINE file]
#                    [LEVEL name] [SUITES name...] [EXCLUDE glob...] [SHARDS count]
#                    [MODELS file...] [ARGS flag...]
#                    [RESOURCE_LOCK name...] [LABELS label...] [PROPERTIES name value...])
#
# Adds the tests <name>.<suite> and <name>.model.<file's stem>.
function(delcheck_add_tests delegate)
  set(values NAME PRECISION BASELINE LEVEL SHARDS)
  set(lists OPTIONS ALLOW SUITES EXCLUDE MODELS ARGS RESOURCE_LOCK LABELS PROPERTIES)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "${values}" "${lists}")
  if(DEFINED ARG_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "delcheck_add_tests: unknown argument: ${ARG_UNPARSED_ARGUMENTS}")
  endif()
  _delcheck_tidy_arguments()
  _delcheck_locate("${delegate}" ARG_DELEGATE name)
  if(DEFINED ARG_NAME)
    set(name "${ARG_NAME}")
  endif()
  foreach(key DELEGATE OPTIONS PRECISION ALLOW BASELINE EXCLUDE RESOURCE_LOCK)
    set_property(GLOBAL PROPERTY "DELCHECK_${name}_${key}" "${ARG_${key}}")
  endforeach()

  set(all_suites numeric partitioning networks sizes fallback lifecycle pairwise)
  if(NOT DEFINED ARG_SUITES)
    set(ARG_SUITES ${all_suites})
  endif()
  foreach(suite IN LISTS ARG_SUITES)
    _delcheck_require_one_of(SUITES "${suite}" ${all_suites})
    # A run passes although one suite has nothing to check, but not if all have nothing. So a suite
    # is skipped only beside the numeric one, which then fails.
    set(may_skip OFF)
    if("numeric" IN_LIST ARG_SUITES AND NOT suite STREQUAL "numeric")
      set(may_skip ON)
    endif()
    _delcheck_add_shards("${name}.${suite}" ${may_skip} --suite ${suite})
  endforeach()
  _delcheck_add_models("${name}")
endfunction()

# delcheck_add_pair_tests(<delegate> <delegate>...
#                         [BASELINE file] [LEVEL name] [EXCLUDE glob...] [SHARDS count]
#                         [ARGS flag...]
#                         [RESOURCE_LOCK name...] [LABELS label...] [PROPERTIES name value...])
#
# Adds the test <a>.with.<b> for every ordered pair. A name from delcheck_add_tests brings along
# that delegate's options, arithmetic, baseline, exclusions and locks.
function(delcheck_add_pair_tests)
  cmake_parse_arguments(PARSE_ARGV 0 ARG "" "BASELINE;LEVEL;SHARDS"
                        "EXCLUDE;ARGS;RESOURCE_LOCK;LABELS;PROPERTIES")
  _delcheck_tidy_arguments()
  list(REMOVE_DUPLICATES ARG_UNPARSED_ARGUMENTS)
  list(LENGTH ARG_UNPARSED_ARGUMENTS count)
  if(count LESS 2)
    message(FATAL_ERROR "delcheck_add_pair_tests: name at least two delegates")
  endif()
  foreach(subject IN LISTS ARG_UNPARSED_ARGUMENTS)
    foreach(partner IN LISTS ARG_UNPARSED_ARGUMENTS)
      if(NOT subject STREQUAL partner)
        _delcheck_add_pair("${subject}" "${partner}")
      endif()
    endforeach()
  endforeach()
endfunction()

# The functions below read their caller's ARG_ variables.

function(_delcheck_add_models name)
  list(TRANSFORM ARG_MODELS REPLACE "^.*/" "" OUTPUT_VARIABLE files)
  set(distinct_files ${files})
  list(REMOVE_DUPLICATES distinct_files)
  foreach(model IN LISTS ARG_MODELS)
    cmake_path(ABSOLUTE_PATH model NORMALIZE)
    cmake_path(GET model STEM LAST_ONLY title)
    if(NOT "${files}" STREQUAL "${distinct_files}")
      cmake_path(GET model PARENT_PATH folder)
      cmake_path(GET folder FILENAME folder)
      string(PREPEND title "${folder}.")
    endif()
    _delcheck_add_run("${name}.model.${title}" --model "${model}" --only-models)
  endforeach()
endfunction()

function(_delcheck_add_pair subject partner)
  _delcheck_recall("${subject}" subject)
  _delcheck_recall("${partner}" partner)
  set(ARG_DELEGATE "${subject_DELEGATE}")
  set(ARG_OPTIONS ${subject_OPTIONS})
  if(NOT DEFINED ARG_BASELINE)
    set(ARG_BASELINE "${subject_BASELINE}")
  endif()
  list(APPEND ARG_EXCLUDE ${subject_EXCLUDE})
  list(APPEND ARG_RESOURCE_LOCK ${subject_RESOURCE_LOCK} ${partner_RESOURCE_LOCK})

  # Both delegates compute the result, so it is held to the looser arithmetic.
  set(ARG_ALLOW ${subject_ALLOW} ${partner_ALLOW})
  foreach(precision fp32 tf32 fp16-storage fp16 bf16)
    if(subject_PRECISION STREQUAL precision OR partner_PRECISION STREQUAL precision)
      set(ARG_PRECISION ${precision})
    endif()
  endforeach()

  list(TRANSFORM partner_OPTIONS PREPEND --with-option=)
  # "none" is the suite's only case if it can make no graph from what the subject claims.
  _delcheck_add_shards("${subject_NAME}.with.${partner_NAME}" OFF
                       --with "${partner_DELEGATE}" ${partner_OPTIONS}
                       --filter pairwise/*-partner/* --filter pairwise/none)
endfunction()

# Sets <prefix>_NAME, <prefix>_DELEGATE and the rest to what delcheck_add_tests was told, if it was.
function(_delcheck_recall name prefix)
  foreach(key DELEGATE OPTIONS PRECISION ALLOW BASELINE EXCLUDE RESOURCE_LOCK)
    get_property(known_${key} GLOBAL PROPERTY "DELCHECK_${name}_${key}")
    set(${prefix}_${key} "${known_${key}}" PARENT_SCOPE)
  endforeach()
  if(NOT known_DELEGATE)
    _delcheck_locate("${name}" location name)
    set(${prefix}_DELEGATE "${location}" PARENT_SCOPE)
  endif()
  set(${prefix}_NAME "${name}" PARENT_SCOPE)
endfunction()

function(_delcheck_add_shards test may_skip)
  if(NOT ARG_SHARDS GREATER 1)
    set(flags ${ARGN})
    if(may_skip)
      list(APPEND flags --may-skip)
    endif()
    _delcheck_add_run("${test}" ${flags})
    return()
  endif()

  set(reports "")
  foreach(shard RANGE 1 ${ARG_SHARDS})
    set(part "${test}.${shard}-of-${ARG_SHARDS}")
    _delcheck_add_run("${part}" ${ARGN} --shard ${shard}/${ARG_SHARDS} --may-skip)
    set_property(TEST "${part}" APPEND PROPERTY FIXTURES_SETUP "${test}")
    list(APPEND reports "${CMAKE_CURRENT_BINARY_DIR}/delcheck-out/${part}/report.json")
  endforeach()

  # No shard can tell whether the others claimed anything, or still fail a baseline's line.
  _delcheck_add_test("${test}.merged" report ${reports})
  set_property(TEST "${test}.merged" APPEND PROPERTY FIXTURES_REQUIRED "${test}")
  if(may_skip)
    set_property(TEST "${test}.merged" APPEND PROPERTY SKIP_REGULAR_EXPRESSION
                 "claim[.]nothing" "no case could be run")
  endif()
endfunction()

function(_delcheck_add_run test)
  set(flags ${ARGN})
  foreach(key PRECISION ALLOW BASELINE LEVEL EXCLUDE OPTIONS)
    string(TOLOWER --${key} flag)
    string(REPLACE --options --option flag ${flag})
    foreach(value IN LISTS ARG_${key})
      list(APPEND flags ${flag} "${value}")
    endforeach()
  endforeach()

  # One worker each: ctest decides how many run at once, and a lock then means one process.
  _delcheck_add_test("${test}" run "${ARG_DELEGATE}" ${flags} --jobs 1 ${ARG_ARGS})
  set_property(TEST "${test}" APPEND PROPERTY RESOURCE_LOCK ${ARG_RESOURCE_LOCK})
endfunction()

# Every status but 0 fails the test, except the one that only --may-skip gives.
function(_delcheck_add_test test)
  get_property(emulator TARGET delcheck::delcheck PROPERTY CROSSCOMPILING_EMULATOR)
  if(NOT CMAKE_CROSSCOMPILING)
    set(emulator "")
  elseif(NOT emulator)
    set(emulator ${CMAKE_CROSSCOMPILING_EMULATOR})
  endif()

  add_test(NAME "${test}"
           COMMAND ${emulator} $<TARGET_FILE:delcheck::delcheck> ${ARGN}
                   --out "${CMAKE_CURRENT_BINARY_DIR}/delcheck-out/${test}")
  set_tests_properties("${test}" PROPERTIES SKIP_RETURN_CODE 77 ${ARG_PROPERTIES})
  set_property(TEST "${test}" APPEND PROPERTY LABELS delcheck ${ARG_LABELS})
  if(emulator)
    list(TRANSFORM emulator REPLACE "'" "'\\\\''")
    list(JOIN emulator "' '" words)
    set_property(TEST "${test}" APPEND PROPERTY ENVIRONMENT "DELCHECK_WORKER_LAUNCHER='${words}'")
  endif()

  # As a subproject, delcheck is built only if it is used.
  get_target_property(program delcheck::delcheck ALIASED_TARGET)
  if(program)
    set_target_properties(${program} PROPERTIES EXCLUDE_FROM_ALL FALSE)
  endif()
endfunction()

# Gives the delegate as the command line takes it, and a name for its tests.
function(_delcheck_locate delegate location_variable name_variable)
  if(TARGET "${delegate}")
    get_target_property(type ${delegate} TYPE)
    if(NOT type MATCHES "^(MODULE|SHARED|UNKNOWN)_LIBRARY$")
      message(FATAL_ERROR "delcheck: ${delegate} must be a MODULE or SHARED library. For a delegate "
                          "that is linked in, use INSTANTIATE_DELCHECK_SUITES.")
    endif()
    set(location $<TARGET_FILE:${delegate}>)
    set(name ${delegate})
  elseif(delegate MATCHES "^(example|(fake|litert):.+)$")
    set(location ${delegate})
    set(name ${delegate})
  elseif(delegate MATCHES "/|\\.so")
    cmake_path(ABSOLUTE_PATH delegate NORMALIZE OUTPUT_VARIABLE location)
    cmake_path(GET location STEM name)
    string(REGEX REPLACE "^lib(.+)" "\\1" name "${name}")
  else()
    message(FATAL_ERROR "delcheck: '${delegate}' is neither a target nor a library's path.")
  endif()
  string(REGEX REPLACE ":+" "_" name "${name}")
  set(${location_variable} "${location}" PARENT_SCOPE)
  set(${name_variable} "${name}" PARENT_SCOPE)
endfunction()

macro(_delcheck_tidy_arguments)
  # An unset variable, or a glob that found no file, must not quietly take a check away.
  foreach(key IN LISTS ARG_KEYWORDS_MISSING_VALUES)
    if(key MATCHES "^(MODELS|BASELINE)$")
      message(FATAL_ERROR "delcheck: ${key} names no file.")
    endif()
  endforeach()
  if(DEFINED ARG_SHARDS AND NOT ARG_SHARDS MATCHES "^[1-9][0-9]*$")
    message(FATAL_ERROR "delcheck: SHARDS takes a number from 1, not '${ARG_SHARDS}'.")
  endif()
  if(DEFINED ARG_LEVEL)
    _delcheck_require_one_of(LEVEL "${ARG_LEVEL}" quick standard deep)
  endif()
  if(DEFINED ARG_PRECISION)
    _delcheck_require_one_of(PRECISION "${ARG_PRECISION}" fp32 tf32 fp16-storage fp16 bf16)
  endif()
  if(DEFINED ARG_BASELINE)
    cmake_path(ABSOLUTE_PATH ARG_BASELINE NORMALIZE)
  endif()
  # A semicolon inside a value must outlive the lists that the value passes through.
  string(REPLACE "\\;" "$<SEMICOLON>" ARG_OPTIONS "${ARG_OPTIONS}")
  string(REPLACE "\\;" "$<SEMICOLON>" ARG_ARGS "${ARG_ARGS}")
endmacro()

function(_delcheck_require_one_of keyword value)
  if(NOT value IN_LIST ARGN)
    list(JOIN ARGN ", " choices)
    message(FATAL_ERROR "delcheck: ${keyword} takes ${choices}; not '${value}'.")
  endif()
endfunction()
