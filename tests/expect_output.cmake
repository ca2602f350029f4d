# Runs PROGRAM. Unlike PASS_REGULAR_EXPRESSION, it checks the exit status as well as the output.
execute_process(COMMAND ${PROGRAM} ${ARGUMENT} OUTPUT_VARIABLE output COMMAND_ERROR_IS_FATAL ANY)
if(NOT output MATCHES "${EXPECTED}")
  message(FATAL_ERROR "Expected output matching\n${EXPECTED}\nbut got\n${output}")
endif()
