# What our two interface packages share.

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)

# The ROS wheels export include folders of the machine that built them, and CMake stops on a
# folder that does not exist. Deferred, because generating interfaces imports more targets.
function(drop_missing_include_folders)
  get_directory_property(targets IMPORTED_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(folders ${target} INTERFACE_INCLUDE_DIRECTORIES)
    if(NOT folders)
      continue()
    endif()
    set(kept "")
    foreach(folder IN LISTS folders)
      if(EXISTS "${folder}" OR NOT IS_ABSOLUTE "${folder}")
        list(APPEND kept "${folder}")
      endif()
    endforeach()
    set_target_properties(${target} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${kept}")
  endforeach()
endfunction()
cmake_language(DEFER CALL drop_missing_include_folders)

# Generates every message and action beside the calling CMakeLists.txt. The arguments name the
# packages whose types they use.
macro(generate_interfaces)
  foreach(dependency ${ARGN})
    find_package(${dependency} REQUIRED)
  endforeach()
  file(GLOB definitions CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}"
    msg/*.msg srv/*.srv action/*.action)
  rosidl_generate_interfaces(${PROJECT_NAME} ${definitions} DEPENDENCIES ${ARGN})
  # Each C++ file spends its time on the same headers, so a library's files are compiled as one.
  foreach(library cpp fastrtps_c fastrtps_cpp)
    if(TARGET ${PROJECT_NAME}__rosidl_typesupport_${library})
      set_target_properties(${PROJECT_NAME}__rosidl_typesupport_${library}
        PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
    endif()
  endforeach()
  ament_export_dependencies(rosidl_default_runtime)
  ament_package()
endmacro()
