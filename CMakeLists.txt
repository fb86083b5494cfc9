cmake_minimum_required(VERSION 3.20)
project(puzzle_robot)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(action_msgs REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(sensor_msgs REQUIRED)
find_package(std_msgs REQUIRED)

file(GLOB interfaces CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}"
  msg/*.msg srv/*.srv action/*.action)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces}
  DEPENDENCIES geometry_msgs sensor_msgs std_msgs)

# The generator takes the Python package `puzzle_robot` for the interfaces.
ament_python_install_package(puzzle_nodes)

foreach(node camera cube_reader edge_index job motion page piece_vision player recorder scene
    simulator solver up_camera)
  install(PROGRAMS scripts/node DESTINATION lib/${PROJECT_NAME} RENAME ${node})
endforeach()
install(PROGRAMS scripts/puzzle DESTINATION bin)
install(PROGRAMS scripts/puzzle DESTINATION lib/${PROJECT_NAME})
install(DIRECTORY config examples launch rviz urdf DESTINATION share/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)

if(BUILD_TESTING)
  find_package(ament_cmake_pytest REQUIRED)
  ament_add_pytest_test(tests test WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}" TIMEOUT 1800)
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
