# A user's test program. Some of its tests must fail, so linked_in_test.py runs it, and not ctest.
add_executable(linked_in_delegates linked_in_delegates.cc ../end_to_end/unruly_plugin.cc)
set_target_properties(linked_in_delegates PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_compile_options(linked_in_delegates PRIVATE -O0)
target_link_libraries(linked_in_delegates PRIVATE delcheck::testing GTest::gtest_main)

add_test(NAME front_ends_linked_in_test
         COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/linked_in_test.py
                 $<TARGET_FILE:linked_in_delegates>)
add_test(NAME front_ends_add_tests_test
         COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/add_tests_test.py
                 $<TARGET_FILE:delcheck> $<TARGET_FILE:delcheck_unruly>)

foreach(order first last)
  set(program front_ends_tflite_${order}_test)
  add_executable(${program} beside_tflite.cc)
  set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_compile_options(${program} PRIVATE -O0)
  target_include_directories(${program} SYSTEM PRIVATE stand_in)
  target_link_libraries(${program} PRIVATE delcheck::testing GTest::gtest_main)
  add_test(NAME ${program} COMMAND ${program} --gtest_brief=1)
endforeach()
target_compile_definitions(front_ends_tflite_first_test PRIVATE TFLITE_FIRST)
