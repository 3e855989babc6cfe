/* SPDX-License-Identifier: MIT */
#ifndef FAKE_H
#define FAKE_H

/* As many arguments as cuLaunchKernel has. */
int fakeSum_v2(int a, int b, int c, int d, int e, int f, int g, int h, int i, int j, int k);
int fakeSumOther(void);

#define FAKE_SUM(function) (function)(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11)
#define FAKE_RESULT 1155

/* client.c */
int by_import(void);
int by_saved_pointer(void);
int by_dlsym(void);
int finds_itself_by_default(void);
int skips_itself_with_next(void);

#endif
