# Any version is accepted. What heddle lacks of it fails by name when the program is built.
set(PACKAGE_VERSION 6.2.0)
set(PACKAGE_VERSION_COMPATIBLE TRUE)
