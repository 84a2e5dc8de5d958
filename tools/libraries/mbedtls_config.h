// The one part of Mbed TLS that is used.
#pragma once

#define MBEDTLS_SHA256_C
