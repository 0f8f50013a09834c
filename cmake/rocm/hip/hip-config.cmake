# Answers find_package(hip) with heddle.
find_package(heddle REQUIRED PATHS ${CMAKE_CURRENT_LIST_DIR}/../../../cmake/heddle NO_DEFAULT_PATH)
foreach(name hip::host hip::device)
  if(NOT TARGET ${name})
    add_library(${name} INTERFACE IMPORTED)
    set_target_properties(${name} PROPERTIES INTERFACE_LINK_LIBRARIES heddle::rocblas)
  endif()
endforeach()
