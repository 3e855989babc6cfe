// SPDX-License-Identifier: GPL-2.0
/* Each symbol that the front library exports must lead to a hook, and each hook have a symbol. */
#include <kselftest_harness.h>

#include "base/util.h"
#include "cuda/front/front.h"
#include "cuda/names.h"
#include "hook/hook.h"

#define QUOTE(name) #name,
static const char *const names[] = { GPF_CUDA_HOOKED(QUOTE) };

TEST(every_name_has_a_hook)
{
	for (size_t i = 0; i < GPF_ARRAY_SIZE(names); i++) {
		void *real = (void *)&names[i];

		EXPECT_NE(real, gpf_cuda_front(names[i], real))
		TH_LOG("%s has no hook", names[i]);
	}
}

TEST(every_hook_has_a_name)
{
	const struct gpf_hook_set *set = NULL;

	gpf_cuda_front(names[0], NULL);
	ASSERT_NE(NULL, gpf_hook_find(names[0], &set));
	for (const struct gpf_hook *hook = set->hooks; hook < set->hooks + set->count; hook++) {
		bool named = false;

		for (size_t i = 0; i < GPF_ARRAY_SIZE(names); i++)
			named |= gpf_hook_find(names[i], NULL) == hook;
		EXPECT_TRUE(named)
		TH_LOG("%s has no name", hook->name);
	}
}

TEST_HARNESS_MAIN
