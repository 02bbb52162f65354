cmake_minimum_required(VERSION 3.16.3...3.19.7 FATAL_ERROR)

project(TemporalBoneSegmentation)

# The catalog needs public addresses. Set these two to those of the published repository.
set(REPOSITORY_URL "https://example.org/SlicerTemporalBoneSegmentation")
set(RAW_FILES_URL "${REPOSITORY_URL}/raw/main")

set(EXTENSION_HOMEPAGE "${REPOSITORY_URL}")
set(EXTENSION_CONTRIBUTORS "The Temporal Bone Segmentation contributors")
set(EXTENSION_DESCRIPTION "Segments eight structures of the temporal bone in CT with one click, offline. For research and teaching; not a medical device.")
set(EXTENSION_ICONURL "${RAW_FILES_URL}/Resources/Icons/TemporalBoneSegmentation.png")
set(EXTENSION_SCREENSHOTURLS "${RAW_FILES_URL}/docs/images/demo.png ${RAW_FILES_URL}/docs/images/panel.png")
set(EXTENSION_DEPENDS "PyTorch")

find_package(Slicer REQUIRED)
include(${Slicer_USE_FILE})

add_subdirectory(TemporalBoneSegmentation)

include(${Slicer_EXTENSION_GENERATE_CONFIG})
include(${Slicer_EXTENSION_CPACK})
