# SPDX-License-Identifier: MIT
plain: plain.cu
	nvcc -o $@ $< $(shell pkg-config --cflags --libs gpuprintf-printf)
