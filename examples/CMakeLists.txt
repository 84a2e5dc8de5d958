add_executable(predict_digit digits/predict.cpp)
target_link_libraries(predict_digit PRIVATE isonnx::isonnx)

add_executable(predict_digit_eigen digits/predict_eigen.cpp)
target_link_libraries(predict_digit_eigen PRIVATE isonnx::isonnx Eigen3::Eigen)
add_test(NAME eigen_example COMMAND predict_digit_eigen ${CMAKE_CURRENT_SOURCE_DIR}/digits/model.onnx)
set_tests_properties(eigen_example PROPERTIES PASS_REGULAR_EXPRESSION "prediction 1\n")
add_dependencies(isonnx_tests predict_digit_eigen)
