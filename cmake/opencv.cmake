# Defines kiln_opencv if OpenCV is installed. Debian's libopencv-imgproc-dev has no CMake config file.
find_path(KILN_OPENCV_DIR opencv2/imgproc.hpp PATH_SUFFIXES opencv5 opencv4 DOC "The folder that holds opencv2/")
find_library(KILN_OPENCV_CORE opencv_core)
find_library(KILN_OPENCV_IMGPROC opencv_imgproc)

if(KILN_OPENCV_DIR AND KILN_OPENCV_CORE AND KILN_OPENCV_IMGPROC AND NOT TARGET kiln_opencv)
  add_library(kiln_opencv INTERFACE)
  target_include_directories(kiln_opencv SYSTEM INTERFACE "${KILN_OPENCV_DIR}")
  target_link_libraries(kiln_opencv INTERFACE "${KILN_OPENCV_IMGPROC}" "${KILN_OPENCV_CORE}")
endif()
