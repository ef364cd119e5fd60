# The optional features. An enabled feature defines BC_HAVE_<NAME>. Every field is optional.
#   modules      pkg-config modules
#   libs         libraries that have no module
#   headers      headers that must exist
#   language     c++, if the feature needs a C++ compiler
#   packages     Debian and Ubuntu package names
#   directories  source directories that are compiled only with the feature, matched at any depth
#   math         the value of MATH that the feature requires

known_features := drm png jpeg webp stb gltf 3mf meshopt assimp input freetype
known_features += pbr tiff draco raqm gcode

modules.drm := 'libdrm >= 2.4.112'
headers.drm := xf86drmMode.h
packages.drm := libdrm-dev
directories.drm := display/drm

modules.png := libpng
headers.png := png.h
packages.png := libpng-dev

modules.jpeg := libjpeg
headers.jpeg := jpeglib.h
packages.jpeg := libjpeg-dev

modules.webp := libwebp
headers.webp := webp/decode.h
packages.webp := libwebp-dev

modules.tiff := 'libtiff-4 >= 4.5'
headers.tiff := tiffio.h
packages.tiff := libtiff-dev

modules.stb := stb
headers.stb := stb_image.h
packages.stb := libstb-dev

modules.gltf := jansson
headers.gltf := jansson.h
packages.gltf := libjansson-dev
directories.gltf := import/gltf

modules.3mf := zlib expat
headers.3mf := zlib.h expat.h
packages.3mf := zlib1g-dev libexpat1-dev

libs.meshopt := -lmeshoptimizer
headers.meshopt := meshoptimizer.h
packages.meshopt := libmeshoptimizer-dev

modules.assimp := assimp
headers.assimp := assimp/cimport.h
packages.assimp := libassimp-dev
directories.assimp := helper/scene

modules.draco := draco
libs.draco := -lstdc++
headers.draco := draco/draco_features.h
language.draco := c++
packages.draco := libdraco-dev g++
directories.draco := helper/draco

modules.input := libevdev libudev
headers.input := libevdev/libevdev.h libudev.h
packages.input := libevdev-dev libudev-dev

modules.freetype := freetype2
headers.freetype := ft2build.h
packages.freetype := libfreetype-dev

modules.raqm := raqm fribidi fontconfig
headers.raqm := raqm.h fribidi.h fontconfig/fontconfig.h
packages.raqm := libraqm-dev libfribidi-dev libfontconfig-dev

directories.gcode := gcode toolpath

directories.pbr := pbr render/environment
math.pbr := float

# Features that only the helper links. The library links all others.
helper_features := assimp draco

run_packages := fonts-dejavu-core
build_packages := gcc libc6-dev pkg-config $(foreach f,$(known_features),$(packages.$f))
test_packages := fonts-lohit-deva libcmocka-dev python3-pytest python3-pytest-xdist python3-numpy python3-pil draco gltfpack tmux
bench_packages := libegl-dev libgles-dev libegl-mesa0 libgl1-mesa-dri glmark2-data time
