# Usage: cmake -DFOLDER=core/ops -DOUTPUT=<file> -P list_operators.cmake
# Lists the functions that return operator definitions. An unchanged list is not written again.

file(GLOB_RECURSE sources ${FOLDER}/*.cpp)
set(rows "")
foreach(source ${sources})
  file(STRINGS ${source} lines REGEX "^OperatorTable ")
  string(REGEX MATCHALL "[a-z0-9_]+_operators\\(\\)" functions "${lines}")
  foreach(function ${functions})
    string(REPLACE "_operators()" "" family ${function})
    string(APPEND rows "ISONNX_FAMILY(${family})\n")
  endforeach()
endforeach()
file(CONFIGURE OUTPUT ${OUTPUT} CONTENT "${rows}")
