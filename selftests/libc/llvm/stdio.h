/* SPDX-License-Identifier: MIT */
/* In place of the header that LLVM's own build generates: what the tests call of its libc. */
#ifndef GPF_SELFTESTS_LLVM_STDIO_H
#define GPF_SELFTESTS_LLVM_STDIO_H

#include <stdarg.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define EOF (-1)
typedef struct FILE FILE;
extern FILE *stdin, *stdout, *stderr;

#ifdef __cplusplus
}
#else
int printf(const char *format, ...);
int fprintf(FILE *stream, const char *format, ...);
int vprintf(const char *format, va_list list);
int vfprintf(FILE *stream, const char *format, va_list list);
int puts(const char *text);
int putchar(int c);
int fputs(const char *text, FILE *stream);
size_t fwrite(const void *data, size_t size, size_t count, FILE *stream);
int fflush(FILE *stream);
#endif

#endif
