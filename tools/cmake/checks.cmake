# Checks that the default build makes on the core's objects.

set(checked_files $<TARGET_FILE:isonnx> ${ISONNX_KERNEL_OBJECTS})
add_custom_command(OUTPUT symbols.checked
  COMMAND ${ISONNX_CACHE}/main/bin/node ${PROJECT_SOURCE_DIR}/tools/check-symbols.mjs
    ${checked_files}
  COMMAND ${CMAKE_COMMAND} -E touch symbols.checked
  DEPENDS isonnx tools/check-symbols.mjs
  COMMENT "Checking the core's symbols"
  COMMAND_EXPAND_LISTS)
add_custom_target(check_symbols ALL DEPENDS symbols.checked)
