# Reads the fenced blocks of the manual's pages.

# The pages whose C++ blocks are one whole program. Those of the other pages are fragments.
set(program_pages README.md docs/guide-scheduler.md docs/guide-driver.md docs/guide-policy.md)

# Moves what comes before the first `marker` from `text` to `taken`, and adds its lines to `line`.
macro(take_up_to marker)
  string(FIND "${text}" "${marker}" at)
  if(at EQUAL -1)
    message(FATAL_ERROR "${page}:${line}: the block has no end")
  endif()
  string(SUBSTRING "${text}" 0 ${at} taken)
  string(SUBSTRING "${text}" ${at} -1 text)
  string(REGEX REPLACE "[^\n]" "" breaks "${taken}")
  string(LENGTH "${breaks}" count)
  math(EXPR line "${line} + ${count}")
endmacro()

# Finds the blocks of one language in the file `page`. Sets `block_numbers` to the list 1, 2, ...,
# `block_N` to the text of block N, and `origin_N` to a #line directive that points at it.
function(read_blocks page language)
  file(READ ${page} text)
  set(line 1)
  set(numbers "")
  while(text MATCHES "```${language}\n")
    take_up_to("${CMAKE_MATCH_0}")
    take_up_to("\n")
    list(LENGTH numbers number)
    math(EXPR number "${number} + 1")
    list(APPEND numbers ${number})
    math(EXPR first_line "${line} + 1")
    set(origin_${number} "#line ${first_line} \"${page}\"\n" PARENT_SCOPE)
    take_up_to("```")
    string(SUBSTRING "${taken}" 1 -1 block)
    set(block_${number} "${block}" PARENT_SCOPE)
  endwhile()
  set(block_numbers ${numbers} PARENT_SCOPE)
endfunction()
