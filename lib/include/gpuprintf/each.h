/* SPDX-License-Identifier: MIT */
/* A loop over a macro's arguments, for where neither templates nor varargs will do. */
#ifndef GPUPRINTF_EACH_H
#define GPUPRINTF_EACH_H

/* The number of arguments after the first: at most GPF_MAX_ARGS. */
#define GPF_COUNT_REST(...)                                                                       \
	GPF_PICK(__VA_ARGS__, 64, 63, 62, 61, 60, 59, 58, 57, 56, 55, 54, 53, 52, 51, 50, 49, 48, \
		 47, 46, 45, 44, 43, 42, 41, 40, 39, 38, 37, 36, 35, 34, 33, 32, 31, 30, 29, 28,  \
		 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, \
		 6, 5, 4, 3, 2, 1, 0, )
#define GPF_PICK(_0, _1, _2, _3, _4, _5, _6, _7, _8, _9, _10, _11, _12, _13, _14, _15, _16, _17,   \
		 _18, _19, _20, _21, _22, _23, _24, _25, _26, _27, _28, _29, _30, _31, _32, _33,   \
		 _34, _35, _36, _37, _38, _39, _40, _41, _42, _43, _44, _45, _46, _47, _48, _49,   \
		 _50, _51, _52, _53, _54, _55, _56, _57, _58, _59, _60, _61, _62, _63, _64, count, \
		 ...)                                                                              \
	count

/* f(first, f(second, ... f(last, end))), for @count arguments. */
#define GPF_EACH(count, f, end, ...) GPF_EACH_##count(f, end, __VA_ARGS__)
#define GPF_EACH_0(f, end, ...) end
#define GPF_EACH_1(f, end, x, ...) f(x, GPF_EACH_0(f, end, __VA_ARGS__))
#define GPF_EACH_2(f, end, x, ...) f(x, GPF_EACH_1(f, end, __VA_ARGS__))
#define GPF_EACH_3(f, end, x, ...) f(x, GPF_EACH_2(f, end, __VA_ARGS__))
#define GPF_EACH_4(f, end, x, ...) f(x, GPF_EACH_3(f, end, __VA_ARGS__))
#define GPF_EACH_5(f, end, x, ...) f(x, GPF_EACH_4(f, end, __VA_ARGS__))
#define GPF_EACH_6(f, end, x, ...) f(x, GPF_EACH_5(f, end, __VA_ARGS__))
#define GPF_EACH_7(f, end, x, ...) f(x, GPF_EACH_6(f, end, __VA_ARGS__))
#define GPF_EACH_8(f, end, x, ...) f(x, GPF_EACH_7(f, end, __VA_ARGS__))
#define GPF_EACH_9(f, end, x, ...) f(x, GPF_EACH_8(f, end, __VA_ARGS__))
#define GPF_EACH_10(f, end, x, ...) f(x, GPF_EACH_9(f, end, __VA_ARGS__))
#define GPF_EACH_11(f, end, x, ...) f(x, GPF_EACH_10(f, end, __VA_ARGS__))
#define GPF_EACH_12(f, end, x, ...) f(x, GPF_EACH_11(f, end, __VA_ARGS__))
#define GPF_EACH_13(f, end, x, ...) f(x, GPF_EACH_12(f, end, __VA_ARGS__))
#define GPF_EACH_14(f, end, x, ...) f(x, GPF_EACH_13(f, end, __VA_ARGS__))
#define GPF_EACH_15(f, end, x, ...) f(x, GPF_EACH_14(f, end, __VA_ARGS__))
#define GPF_EACH_16(f, end, x, ...) f(x, GPF_EACH_15(f, end, __VA_ARGS__))
#define GPF_EACH_17(f, end, x, ...) f(x, GPF_EACH_16(f, end, __VA_ARGS__))
#define GPF_EACH_18(f, end, x, ...) f(x, GPF_EACH_17(f, end, __VA_ARGS__))
#define GPF_EACH_19(f, end, x, ...) f(x, GPF_EACH_18(f, end, __VA_ARGS__))
#define GPF_EACH_20(f, end, x, ...) f(x, GPF_EACH_19(f, end, __VA_ARGS__))
#define GPF_EACH_21(f, end, x, ...) f(x, GPF_EACH_20(f, end, __VA_ARGS__))
#define GPF_EACH_22(f, end, x, ...) f(x, GPF_EACH_21(f, end, __VA_ARGS__))
#define GPF_EACH_23(f, end, x, ...) f(x, GPF_EACH_22(f, end, __VA_ARGS__))
#define GPF_EACH_24(f, end, x, ...) f(x, GPF_EACH_23(f, end, __VA_ARGS__))
#define GPF_EACH_25(f, end, x, ...) f(x, GPF_EACH_24(f, end, __VA_ARGS__))
#define GPF_EACH_26(f, end, x, ...) f(x, GPF_EACH_25(f, end, __VA_ARGS__))
#define GPF_EACH_27(f, end, x, ...) f(x, GPF_EACH_26(f, end, __VA_ARGS__))
#define GPF_EACH_28(f, end, x, ...) f(x, GPF_EACH_27(f, end, __VA_ARGS__))
#define GPF_EACH_29(f, end, x, ...) f(x, GPF_EACH_28(f, end, __VA_ARGS__))
#define GPF_EACH_30(f, end, x, ...) f(x, GPF_EACH_29(f, end, __VA_ARGS__))
#define GPF_EACH_31(f, end, x, ...) f(x, GPF_EACH_30(f, end, __VA_ARGS__))
#define GPF_EACH_32(f, end, x, ...) f(x, GPF_EACH_31(f, end, __VA_ARGS__))
#define GPF_EACH_33(f, end, x, ...) f(x, GPF_EACH_32(f, end, __VA_ARGS__))
#define GPF_EACH_34(f, end, x, ...) f(x, GPF_EACH_33(f, end, __VA_ARGS__))
#define GPF_EACH_35(f, end, x, ...) f(x, GPF_EACH_34(f, end, __VA_ARGS__))
#define GPF_EACH_36(f, end, x, ...) f(x, GPF_EACH_35(f, end, __VA_ARGS__))
#define GPF_EACH_37(f, end, x, ...) f(x, GPF_EACH_36(f, end, __VA_ARGS__))
#define GPF_EACH_38(f, end, x, ...) f(x, GPF_EACH_37(f, end, __VA_ARGS__))
#define GPF_EACH_39(f, end, x, ...) f(x, GPF_EACH_38(f, end, __VA_ARGS__))
#define GPF_EACH_40(f, end, x, ...) f(x, GPF_EACH_39(f, end, __VA_ARGS__))
#define GPF_EACH_41(f, end, x, ...) f(x, GPF_EACH_40(f, end, __VA_ARGS__))
#define GPF_EACH_42(f, end, x, ...) f(x, GPF_EACH_41(f, end, __VA_ARGS__))
#define GPF_EACH_43(f, end, x, ...) f(x, GPF_EACH_42(f, end, __VA_ARGS__))
#define GPF_EACH_44(f, end, x, ...) f(x, GPF_EACH_43(f, end, __VA_ARGS__))
#define GPF_EACH_45(f, end, x, ...) f(x, GPF_EACH_44(f, end, __VA_ARGS__))
#define GPF_EACH_46(f, end, x, ...) f(x, GPF_EACH_45(f, end, __VA_ARGS__))
#define GPF_EACH_47(f, end, x, ...) f(x, GPF_EACH_46(f, end, __VA_ARGS__))
#define GPF_EACH_48(f, end, x, ...) f(x, GPF_EACH_47(f, end, __VA_ARGS__))
#define GPF_EACH_49(f, end, x, ...) f(x, GPF_EACH_48(f, end, __VA_ARGS__))
#define GPF_EACH_50(f, end, x, ...) f(x, GPF_EACH_49(f, end, __VA_ARGS__))
#define GPF_EACH_51(f, end, x, ...) f(x, GPF_EACH_50(f, end, __VA_ARGS__))
#define GPF_EACH_52(f, end, x, ...) f(x, GPF_EACH_51(f, end, __VA_ARGS__))
#define GPF_EACH_53(f, end, x, ...) f(x, GPF_EACH_52(f, end, __VA_ARGS__))
#define GPF_EACH_54(f, end, x, ...) f(x, GPF_EACH_53(f, end, __VA_ARGS__))
#define GPF_EACH_55(f, end, x, ...) f(x, GPF_EACH_54(f, end, __VA_ARGS__))
#define GPF_EACH_56(f, end, x, ...) f(x, GPF_EACH_55(f, end, __VA_ARGS__))
#define GPF_EACH_57(f, end, x, ...) f(x, GPF_EACH_56(f, end, __VA_ARGS__))
#define GPF_EACH_58(f, end, x, ...) f(x, GPF_EACH_57(f, end, __VA_ARGS__))
#define GPF_EACH_59(f, end, x, ...) f(x, GPF_EACH_58(f, end, __VA_ARGS__))
#define GPF_EACH_60(f, end, x, ...) f(x, GPF_EACH_59(f, end, __VA_ARGS__))
#define GPF_EACH_61(f, end, x, ...) f(x, GPF_EACH_60(f, end, __VA_ARGS__))
#define GPF_EACH_62(f, end, x, ...) f(x, GPF_EACH_61(f, end, __VA_ARGS__))
#define GPF_EACH_63(f, end, x, ...) f(x, GPF_EACH_62(f, end, __VA_ARGS__))
#define GPF_EACH_64(f, end, x, ...) f(x, GPF_EACH_63(f, end, __VA_ARGS__))

#endif
