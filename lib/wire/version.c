#include "wire/version.h"

/* Raise the number with any change to the request or the plan. */
const char protocol_version[PROTOCOL_VERSION_BYTES] =
    PROTOCOL_VERSION_START "5 of release " PACKAGE_VERSION;
