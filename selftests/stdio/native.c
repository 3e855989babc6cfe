// SPDX-License-Identifier: MIT
/* player.c with no gpuprintf: what its output is compared with. */
#define NATIVE
#include "stdio/player.c" /* NOLINT(bugprone-suspicious-include) */
