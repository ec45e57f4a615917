// Linked with the libraries that vpi loads later, so that ldd and dpkg-shlibdeps can tell which they are.
const char vpi_needs[] = "";
