// SPDX-License-Identifier: MIT
/* Hands each request of /dev/kfd to its part, and answers those that only ask for facts. */
#include <sys/ioctl.h>

#include "amdsim/driver/driver.h"

/* Later ones bring the debugger's interface, which ROCr would then use. */
#define INTERFACE_MINOR 11
#define VRAM_SIZE (8ull << 30)
#define FIRST_ADDRESS 0x1000000
#define LAST_ADDRESS ((1ull << 47) - 1)

/* By number alone, since the structures grow from one version to the next. */
#define REQUEST(name) _IOC_NR(AMDKFD_IOC_##name)

const struct gpu *gpu_of(uint32_t id)
{
	if (id - FIRST_GPU_ID >= (uint32_t)machine.count)
		halt("no GPU has the id %u", id);
	return &machine.gpus[id - FIRST_GPU_ID];
}

static int get_apertures(struct kfd_ioctl_get_process_apertures_new_args *args)
{
	struct kfd_process_device_apertures *each = (void *)args->kfd_process_device_apertures_ptr;

	for (int i = 0; i < machine.count && i < (int)args->num_of_nodes; i++)
		each[i] = (struct kfd_process_device_apertures){
			.lds_base = SHARED_APERTURE,
			.lds_limit = SHARED_APERTURE + APERTURE_SIZE - 1,
			.scratch_base = PRIVATE_APERTURE,
			.scratch_limit = PRIVATE_APERTURE + APERTURE_SIZE - 1,
			.gpuvm_base = FIRST_ADDRESS,
			.gpuvm_limit = LAST_ADDRESS,
			.gpu_id = FIRST_GPU_ID + i,
		};
	args->num_of_nodes = machine.count;
	return 0;
}

static int get_clocks(struct kfd_ioctl_get_clock_counters_args *args)
{
	/* The CPU's node has the id 0. */
	args->gpu_clock_counter = args->gpu_id ? gpu_clock(gpu_of(args->gpu_id)) : 0;
	args->cpu_clock_counter = gpf_now(CLOCK_MONOTONIC_RAW);
	args->system_clock_counter = gpf_now(CLOCK_BOOTTIME);
	args->system_clock_freq = GPF_SECOND;
	return 0;
}

/* Unmapping has the same arguments. */
static int map(struct kfd_ioctl_map_memory_to_gpu_args *args, bool mapped)
{
	args->n_success = args->n_devices;
	return map_memory(args->handle, (void *)args->device_ids_array_ptr, args->n_devices,
			  mapped);
}

int kfd_ioctl(unsigned long request, void *args)
{
	/* Several structures start with the id that is all they carry. */
	const uint32_t *id = args;

	switch (_IOC_NR(request)) {
	case REQUEST(GET_VERSION):
		*(struct kfd_ioctl_get_version_args *)args =
			(struct kfd_ioctl_get_version_args){ 1, INTERFACE_MINOR };
		return 0;
	case REQUEST(GET_PROCESS_APERTURES_NEW):
		return get_apertures(args);
	case REQUEST(GET_CLOCK_COUNTERS):
		return get_clocks(args);
	case REQUEST(SET_XNACK_MODE):
		((struct kfd_ioctl_set_xnack_mode_args *)args)->xnack_enabled = 0;
		return 0;
	case REQUEST(AVAILABLE_MEMORY):
		((struct kfd_ioctl_get_available_memory_args *)args)->available = VRAM_SIZE;
		return 0;

	case REQUEST(ALLOC_MEMORY_OF_GPU):
		return allocate_memory(args);
	case REQUEST(FREE_MEMORY_OF_GPU):
		return free_memory(((struct kfd_ioctl_free_memory_of_gpu_args *)args)->handle);
	case REQUEST(MAP_MEMORY_TO_GPU):
		return map(args, true);
	case REQUEST(UNMAP_MEMORY_FROM_GPU):
		return map(args, false);

	case REQUEST(CREATE_EVENT):
		return create_event(args);
	case REQUEST(DESTROY_EVENT):
		destroy_event(*id);
		return 0;
	case REQUEST(SET_EVENT):
		raise_event(*id);
		return 0;
	case REQUEST(RESET_EVENT):
		reset_event(*id);
		return 0;
	case REQUEST(WAIT_EVENTS):
		return wait_for_events(args);

	case REQUEST(CREATE_QUEUE):
		return create_queue(args);
	case REQUEST(DESTROY_QUEUE):
		return destroy_queue(*id);

	/* These set up hardware that the interpreter does without. */
	case REQUEST(ACQUIRE_VM):
	case REQUEST(GET_TILE_CONFIG):
	case REQUEST(SET_CU_MASK):
	case REQUEST(SET_MEMORY_POLICY):
	case REQUEST(SET_SCRATCH_BACKING_VA):
	case REQUEST(SET_TRAP_HANDLER):
	case REQUEST(UPDATE_QUEUE):
		return 0;
	}
	/* As a driver that is too old for it would. */
	return -EINVAL;
}
