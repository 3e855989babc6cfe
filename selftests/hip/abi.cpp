// SPDX-License-Identifier: MIT
/* Compiles only if what lib/hip has copied from HIP's and ROCr's headers agrees with them. */
#define __HIP_DISABLE_CPP_FUNCTIONS__
#include <hip/hip_runtime_api.h>
#include <hsa/hsa_ext_amd.h>
#include <hsa/hsa_ven_amd_loader.h>
#include <type_traits>

#include "hip/runtime.h"

/* Ours say void * for any pointer, int for an enum, and uint64_t for a handle. */
template <class A, class B> constexpr bool passed_alike()
{
	return sizeof(A) == sizeof(B) && std::is_pointer<A>() == std::is_pointer<B>();
}

template <class R, class... A, class S, class... B> constexpr bool alike(R (*)(A...), S (*)(B...))
{
	return passed_alike<R, S>() && (passed_alike<A, B>() && ...);
}

/* C++ has a template of this name too. */
#define hipGetSymbolAddress static_cast<hipError_t (*)(void **, const void *)>(hipGetSymbolAddress)

#define FUNCTION(result, name, parameters) \
	static_assert(alike((result(*) parameters) nullptr, name), #name);
#define IN_HIP(result, name, parameters) FUNCTION(result, hip##name, parameters)
#define IN_HSA(result, name, parameters) FUNCTION(result, hsa_##name, parameters)
GPF_HIP_FUNCTIONS(IN_HIP)
GPF_HSA_FUNCTIONS(IN_HSA)

#define SAME(ours, theirs) static_assert((ours) == (theirs), #ours)
#define SAME_PLACE(ours, member, theirs, their_member) \
	SAME(offsetof(ours, member), offsetof(theirs, their_member))

SAME(GPF_HIP_INVALID_SYMBOL, hipErrorInvalidSymbol);
SAME(GPF_HIP_NOT_READY, hipErrorNotReady);
SAME(GPF_HIP_CAPTURE_RELAXED, hipStreamCaptureModeRelaxed);
SAME(GPF_HIP_EVENT_NO_TIMING, hipEventDisableTiming);
SAME(GPF_HIP_HOST_COHERENT, hipHostMallocCoherent);
SAME(GPF_HIP_REGISTER_MAPPED, hipHostRegisterMapped);
SAME(GPF_HIP_STREAM_NON_BLOCKING, hipStreamNonBlocking);
SAME(sizeof(gpf_hip_params), sizeof(hipLaunchParams));
SAME(GPF_HIP_STUB_STREAM_WORD * sizeof(void *), offsetof(hipLaunchParams, stream));

#if HIP_VERSION_MAJOR >= 7
SAME(GPF_HIP_WALL_CLOCK_KHZ, hipDeviceAttributeWallClockRate);
SAME(sizeof(gpf_hip_params), sizeof(hipFunctionLaunchParams));
SAME(GPF_HIP_MODULE_STREAM_WORD * sizeof(void *), offsetof(hipFunctionLaunchParams, hStream));
SAME_PLACE(gpf_hip_config, stream, hipLaunchConfig_t, stream);
SAME_PLACE(gpf_hip_config, stream, HIP_LAUNCH_CONFIG, hStream);
#endif

SAME(GPF_HSA_BREAK, HSA_STATUS_INFO_BREAK);
SAME(GPF_HSA_LOADER, HSA_EXTENSION_AMD_LOADER);
SAME(GPF_HSA_TIMESTAMP, HSA_SYSTEM_INFO_TIMESTAMP);
SAME(GPF_HSA_TIMESTAMP_FREQUENCY, HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY);
SAME(GPF_HSA_EXECUTABLE_STATE, HSA_EXECUTABLE_INFO_STATE);
SAME(GPF_HSA_FROZEN, HSA_EXECUTABLE_STATE_FROZEN);
SAME(GPF_HSA_VARIABLE, HSA_SYMBOL_KIND_VARIABLE);
SAME(GPF_HSA_KERNEL, HSA_SYMBOL_KIND_KERNEL);
#define SYMBOL(name) SAME(GPF_HSA_SYMBOL_##name, HSA_EXECUTABLE_SYMBOL_INFO_##name)
SYMBOL(TYPE);
SYMBOL(NAME_LENGTH);
SYMBOL(NAME);
SYMBOL(VARIABLE_SIZE);
SYMBOL(AGENT);
SYMBOL(VARIABLE_ADDRESS);
SYMBOL(KERNEL_OBJECT);
SAME_PLACE(gpf_hsa_pointer, agent, hsa_amd_pointer_info_t, agentOwner);
#define LOADER(name) \
	SAME_PLACE(gpf_hsa_loader, name, hsa_ven_amd_loader_1_03_pfn_t, hsa_ven_amd_loader_##name)
LOADER(query_executable);
LOADER(iterate_executables);

int main()
{
	return GPF_HIP_STREAM_PER_THREAD != hipStreamPerThread;
}
