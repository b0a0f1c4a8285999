# DTN_SANITIZE names clang's sanitizers. With "address", the fuzzers are built as well.
if(NOT DTN_SANITIZE)
  return()
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O1 -DNDEBUG -gline-tables-only")
add_compile_options(-fsanitize=${DTN_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
add_link_options(-fsanitize=${DTN_SANITIZE})
if(DTN_SANITIZE MATCHES address)
  add_compile_options(-fsanitize-coverage=inline-8bit-counters,pc-table -D_GLIBCXX_ASSERTIONS
    -fsanitize-ignorelist=${CMAKE_CURRENT_LIST_DIR}/sanitize-ignored.txt)
endif()
