/* SPDX-License-Identifier: MIT */
/*
 * The device's printf in CUDA, for printf.h. No overload can beat CUDA's own function to a call
 * with no argument, so the name is changed, wherever it stands: then members, wrappers and
 * using-declarations still agree with their calls. The new name is the one other spelling that
 * a format attribute takes.
 *
 * Host code is read with these declarations too, though nothing is made of it. And nvcc loses a
 * call's place if it substitutes into an expression or a pattern while choosing an overload, so
 * each condition is one class template.
 */
#ifndef GPUPRINTF_PRINTF_CUDA_H
#define GPUPRINTF_PRINTF_CUDA_H

namespace gpf
{

template <class T> T &given();

/* A macro could not add the place: it also meets declarations, such as of a member "printf". */
struct placed_format {
	const char *format;
	const char *file;
	__u32 line;

	GPF_ANYWHERE placed_format(const char *text, const char *path = __builtin_FILE(),
				   __u32 number = __builtin_LINE())
	    : format(text), file(path), line(number)
	{
	}
};

template <class T, class U> struct if_same {
};
template <class T> struct if_same<T, T> {
	typedef void type;
};

template <class Cell> struct known {
	typedef void type;
};
template <> struct known<cell<GPF_ARG_OTHER>> {
	typedef int type;
};

/*
 * Its type is void for what a typed call can take. Other classes are left to CUDA, as nothing
 * tells whether the device may call their conversions.
 */
template <class T, bool Class = __is_class(T) || __is_union(T)>
struct typed : known<cell<GPF_ARG_OTHER>> {
};
template <class T> struct typed<T, false> : known<decltype(box(given<T>()))> {
};
template <> struct typed<__half> : typed<float> {
};
template <> struct typed<__nv_bfloat16> : typed<float> {
};

/* With -G, a typed call of more could need over 64 registers, which the largest block cannot have. */
#ifdef __CUDACC_DEBUG__
#define GPF_MOST_TYPED 6
#else
#define GPF_MOST_TYPED GPF_MAX_ARGS
#endif

template <bool Few, class... Types> struct several;

/* The two lists are the same only if all are void. Recursion would fail on a long call. */
template <class... Args>
struct if_typed
    : if_same<several<true, void, typename typed<Args>::type...>,
	      several<sizeof...(Args) <= GPF_MOST_TYPED, typename typed<Args>::type..., void>> {
};

struct no_format {
};

void take_format(const char *);
void take_format(const no_format &) = delete;

template <class T, class = void> struct if_converts {
};
template <class T> struct if_converts<T &, decltype((int T::*)0, take_format(given<T>()))> {
	typedef void type;
};

struct any_format {
	const char *format;

	GPF_ANYWHERE any_format(const char *text) : format(text)
	{
	}

#pragma nv_exec_check_disable
	template <class T, class = typename if_converts<T &>::type>
	GPF_ANYWHERE any_format(T &&text) : format(static_cast<T &&>(text))
	{
	}
};

/*
 * CUDA's vprintf, whose name <stdio.h> has taken for the host. A va_list starts with the local
 * address of the arguments, which are laid out as that expects.
 */
GPF_FN int native_vprintf(const char *format, const __builtin_va_list &args)
{
	int result;

	__asm__ volatile(
		"{ .extern .func (.param .b32 r) vprintf(.param .b64 f, .param .b64 a);"
		"  .reg .b64 block; .param .b64 f; .param .b64 a; .param .b32 r;"
		"  cvta.local.u64 block, %2; st.param.b64 [f], %1; st.param.b64 [a], block;"
		"  call.uni (r), vprintf, (f, a); ld.param.b32 %0, [r]; }"
		: "=r"(result)
		: "l"(format), "l"(same_bits<__u64>(args))
		: "memory");
	return result;
}

} // namespace gpf

/* The body of a function with "..." after @last, whose calls stay CUDA's. */
#define GPF_PASS_ON(last, format)                           \
	{                                                   \
		__builtin_va_list args;                     \
		int result;                                 \
                                                            \
		__builtin_va_start(args, last);             \
		result = gpf::native_vprintf(format, args); \
		__builtin_va_end(args);                     \
		return result;                              \
	}

/* Since the format is converted, a call prefers any of the program's own overloads that fits. */
template <class... Args, class = typename gpf::if_typed<Args...>::type>
GPF_ANYWHERE int __printf__(gpf::placed_format call, Args... args)
{
	return gpf::rebuilt(call.format, call.file, call.line, args...);
}

/*
 * With no argument, only a function that is no template beats the next one. Its body is in a
 * template all the same, so that a file that never prints gets none of our variables.
 */
GPF_ANYWHERE int __printf__(gpf::placed_format call);

template <class Text> struct gpf_when_called {
	friend GPF_ANYWHERE int __printf__(gpf::placed_format call)
	{
		return gpf::rebuilt(static_cast<Text>(call.format), call.file, call.line);
	}
};
static_assert(sizeof(gpf_when_called<const char *>), "");

/* clang-format off */
template <class = void> __attribute__((host, device)) int __printf__(gpf::any_format call, ...)
GPF_PASS_ON(call, call.format)

/* For a pointer to the function. No call can choose it, having no result to deduce. */
template <class Result> __attribute__((host, device)) Result __printf__(const char *format, ...)
GPF_PASS_ON(format, format)

namespace std
{
using ::__printf__;
}

/* What the program's own declaration of printf refers to. A friend is out of sight until then. */
extern "C" {
struct gpf_declared {
	friend __attribute__((host, device)) int __printf__(const char *format, ...)
	GPF_PASS_ON(format, format)
};
}
/* clang-format on */

/*
 * After such a declaration, a call suits it by its format and the template by its arguments. With
 * gcc's rules the template wins. With clang's it takes a third, which beats both.
 */
#ifdef __clang__
/* An argument of a global, dependent type makes the lookup see what has been declared since. */
template <class... Call> struct gpf_probe : gpf::no_format {
	operator const char *() const;
};

template <class Probe, class = int> struct gpf_if_declared {
};
template <class Probe> struct gpf_if_declared<Probe, decltype(__printf__(Probe()))> {
	typedef void type;
};

template <class Format, class First, class... Args,
	  class = typename gpf::if_typed<First, Args...>::type,
	  class = typename gpf_if_declared<gpf_probe<Format, First, Args...>>::type>
GPF_ANYWHERE int __printf__(const Format &format, First first, Args... args)
{
	return printf(format, first, args...);
}
#endif

#define printf __printf__

#endif
