add_executable(predict_digit digits/predict.cpp)
target_link_libraries(predict_digit PRIVATE isonnx::isonnx)
