// SPDX-License-Identifier: MIT
/*
 * Prints tensors whose shapes are nested types, as tensor libraries do: a few printf calls in
 * small templates, which inlining and unrolling turn into hundreds.
 */
#include <cstdio>

#define INLINED __host__ __device__ __forceinline__

template <int N> struct fixed {
};

template <class... Parts> struct tuple;
template <class Last> struct tuple<Last> {
	Last first;
};
template <class First, class... Rest> struct tuple<First, Rest...> {
	First first;
	tuple<Rest...> rest;
};

INLINED void show(const char *text)
{
	printf("%s", text);
}

INLINED void show(int value)
{
	printf("%d", value);
}

template <int N> INLINED void show(fixed<N>)
{
	printf("_%d", N);
}

template <class... Parts> INLINED void show(const tuple<Parts...> &parts);

template <class Last> INLINED void show_parts(const tuple<Last> &parts)
{
	show(parts.first);
}

template <class... Parts> INLINED void show_parts(const tuple<Parts...> &parts)
{
	show(parts.first);
	show(",");
	show_parts(parts.rest);
}

template <class... Parts> INLINED void show(const tuple<Parts...> &parts)
{
	printf("(");
	show_parts(parts);
	printf(")");
}

INLINED void show_cell(float value)
{
	printf("%*.2e", 10, value);
}

INLINED void show_cell(int value)
{
	printf("%*d", 10, value);
}

template <class T, int Rows, int Columns> INLINED void show_tensor(const T *data, int stride)
{
	typedef tuple<fixed<Rows>, tuple<fixed<2>, fixed<Columns / 2>>> shape;
	typedef tuple<int, tuple<fixed<1>, fixed<2>>> strides;

	printf("ptr[%db](%p) o ", (int)sizeof(T) * 8, data);
	show(shape{});
	show(":");
	show(strides{ stride });
	printf(":\n");
#pragma unroll
	for (int row = 0; row < Rows; row++) {
#pragma unroll
		for (int column = 0; column < Columns; column++)
			show_cell(data[row * stride + column]);
		printf("\n");
	}
}

template <class T, int Rows, int Columns> __global__ void tiles(const T *data, int stride)
{
	if (!threadIdx.x) {
		show_tensor<T, Rows, Columns>(data, stride);
		show_tensor<T, Columns, Rows>(data, stride);
	}
}

template __global__ void tiles<float, 8, 8>(const float *, int);
template __global__ void tiles<float, 4, 16>(const float *, int);
template __global__ void tiles<int, 4, 8>(const int *, int);
