# Answers find_package(rocblas) with heddle.
find_package(hip REQUIRED PATHS ${CMAKE_CURRENT_LIST_DIR}/.. NO_DEFAULT_PATH)
if(NOT TARGET roc::rocblas)
  add_library(roc::rocblas INTERFACE IMPORTED)
  set_target_properties(roc::rocblas PROPERTIES INTERFACE_LINK_LIBRARIES heddle::rocblas)
endif()
