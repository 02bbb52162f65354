set(MODULE_NAME TemporalBoneSegmentation)

file(GLOB_RECURSE MODULE_PYTHON_SCRIPTS CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" "*.py")

slicerMacroBuildScriptedModule(
  NAME ${MODULE_NAME}
  SCRIPTS ${MODULE_PYTHON_SCRIPTS}
  WITH_GENERIC_TESTS
  )

# The macro takes only files inside this folder, so models/ and Resources/ are placed beside the built module here.
file(GLOB_RECURSE ROOT_FILES CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}"
  "${PROJECT_SOURCE_DIR}/models/*" "${PROJECT_SOURCE_DIR}/Resources/*")
foreach(path IN LISTS ROOT_FILES)
  get_filename_component(folder "${path}" DIRECTORY)
  configure_file("${PROJECT_SOURCE_DIR}/${path}" "${CMAKE_BINARY_DIR}/${Slicer_QTSCRIPTEDMODULES_LIB_DIR}/${path}" COPYONLY)
  install(FILES "${PROJECT_SOURCE_DIR}/${path}"
    DESTINATION "${Slicer_INSTALL_QTSCRIPTEDMODULES_LIB_DIR}/${folder}" COMPONENT RuntimeLibraries)
endforeach()

if(BUILD_TESTING)
  slicer_add_python_unittest(SCRIPT ${MODULE_NAME}.py)
endif()
