// SPDX-License-Identifier: MIT
/* The server that Debian ships with LLVM 19, behind C names: its header is for C++ alone. */
#include <llvmlibc_rpc_server.h>
#include <stdlib.h>

static rpc_device_t device;

/* Returns the 552 bytes that LLVM's loaders copy to the device. */
extern "C" const void *llvm_start(unsigned int ports, unsigned int lanes, void *memory)
{
	if (rpc_server_init(
		    &device, ports, lanes, [](uint64_t, void *data) { return data; }, memory) ||
	    rpc_get_client_size() != 552)
		abort();
	return rpc_get_client_buffer(device);
}

extern "C" int llvm_serve(void)
{
	return -(int)rpc_handle_server(device);
}
