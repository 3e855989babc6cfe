// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The processor plays the device. */
#include <linux/io.h>
#include <linux/iommu.h>
#include <linux/sizes.h>
#include <linux/string.h>

#include "test.h"

#define FORMAT "device %u\n"
#define PATTERN 0xa5

struct record {
	struct gpf_record header;
	struct gpf_site site;
	u8 type;
	char format[sizeof(FORMAT)];
	u32 value __aligned(8);
};

static struct gpuprintf_claim held;

static void *reach(dma_addr_t address)
{
	struct iommu_domain *domain = iommu_get_domain_for_dev(&test_device->dev);

	return phys_to_virt(iommu_iova_to_phys(domain, address));
}

static void *slot_of(const struct gpuprintf_claim *claim)
{
	return reach(gpuprintf_log_slot_address(test_log, claim->position));
}

static void write_record(const struct gpuprintf_claim *claim, int level, u32 value)
{
	*(struct record *)slot_of(claim) = (struct record){
		.header = { .type = GPF_RECORD_CALL,
			    .size = sizeof(struct gpf_record),
			    .site = GPF_SITE_INLINE,
			    .lanes = 1 },
		.site = { .format_length = sizeof(FORMAT) - 1, .nargs = 1, .level = level },
		.type = GPF_ARG_U32,
		.format = FORMAT,
		.value = value,
	};
	smp_store_release((u64 *)reach(claim->tag_address), claim->tag);
}

/* Leaves a claim open, with its slot half written. */
int test_hold(int unused, int unused2)
{
	EXPECT(!gpuprintf_log_claim(test_log, sizeof(struct record), &held));
	memset(slot_of(&held), PATTERN, GPF_SLOT_SIZE);
	return 0;
}

/* The device wakes up and writes that record, but the driver is never told. */
int test_land(int unused, int unused2)
{
	EXPECT(!memchr_inv(slot_of(&held), PATTERN, GPF_SLOT_SIZE));
	write_record(&held, GPF_LEVEL_ERROR, 0);
	return 0;
}

int test_records(int level, int count)
{
	struct gpuprintf_claim claim;
	int i;

	for (i = 1; i <= count; i++) {
		EXPECT(!gpuprintf_log_claim(test_log, sizeof(struct record), &claim));
		write_record(&claim, level, i);
		gpuprintf_log_finish(test_log, &claim);
	}
	return 0;
}

/* For a log of 64 KiB. One claim is refused and one never lands, so two calls are dropped. */
int test_exhaust(int unused, int unused2)
{
	struct gpuprintf_claim first, second, third;

	EXPECT(gpuprintf_log_claim(test_log, SZ_32K + 1, &first) == -EINVAL);
	EXPECT(!gpuprintf_log_claim(test_log, SZ_32K, &first));
	EXPECT(!gpuprintf_log_claim(test_log, SZ_32K, &second));
	EXPECT(gpuprintf_log_claim(test_log, GPF_SLOT_SIZE, &third) == -ENOSPC);
	EXPECT(!gpuprintf_info(test_log, "all slots are held"));
	gpuprintf_log_finish(test_log, &first);
	write_record(&second, GPF_LEVEL_ERROR, SZ_32K);
	gpuprintf_log_finish(test_log, &second);
	return 0;
}
