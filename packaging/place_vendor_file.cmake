# CPack runs this on the files that it has staged. Where they will be unpacked is unknown, so OpenCL's vendor file
# names the driver without its folder. The loader reads /etc, and not /usr/etc.
file(REMOVE_RECURSE ${CPACK_TEMPORARY_DIRECTORY}/usr/etc)
file(WRITE ${CPACK_TEMPORARY_DIRECTORY}/etc/OpenCL/vendors/heddle.icd "libheddle_opencl.so\n")
