// SPDX-License-Identifier: MIT
/* neo.c names these calls by their order, from 0. */
kernel void talk(void)
{
	int item = get_global_id(0);

	printf("item %d\n", item);
	printf("part %d, ", item);
	printf("100%% of %#06x\nand more\n", item);
}
