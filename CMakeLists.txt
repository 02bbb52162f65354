cmake_minimum_required(VERSION 3.16.3...3.19.7 FATAL_ERROR)

project(TemporalBoneSegmentation)

# Set these addresses to those of the published repository. The catalog's check takes no variable in them.
set(EXTENSION_HOMEPAGE "https://example.org/SlicerTemporalBoneSegmentation")
set(EXTENSION_CONTRIBUTORS "The Temporal Bone Segmentation contributors")
set(EXTENSION_DESCRIPTION "Segments eight structures of the temporal bone in CT with one click, offline. For research and teaching; not a medical device.")
set(EXTENSION_ICONURL "https://example.org/SlicerTemporalBoneSegmentation/raw/main/Resources/Icons/TemporalBoneSegmentation.png")
set(EXTENSION_SCREENSHOTURLS "https://example.org/SlicerTemporalBoneSegmentation/raw/main/docs/images/demo.png https://example.org/SlicerTemporalBoneSegmentation/raw/main/docs/images/panel.png")
set(EXTENSION_DEPENDS "PyTorch")

find_package(Slicer REQUIRED)
include(${Slicer_USE_FILE})

add_subdirectory(TemporalBoneSegmentation)

include(${Slicer_EXTENSION_GENERATE_CONFIG})
include(${Slicer_EXTENSION_CPACK})
