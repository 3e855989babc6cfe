// SPDX-License-Identifier: MIT
// talk STEP...: an ordinary SYCL program. Each step that launches a kernel also waits for it.
//	printf=N, stream=N	N work-items print a line each
//	parts=N			the same, in three calls of printf
//	tail, stream-tail	a line with no end
//	overlap			a kernel is in mid-line during the wait for another
//	assert			fails one
//	hang			prints a line, and never ends
//	puts=TEXT		a line of the program's own
//	sh=COMMAND		runs it
#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <string>

#include <sycl/sycl.hpp>

namespace device = sycl::ext::oneapi::experimental;

// A work-group is one thread's work, so each item has its own.
template <typename Body> static void launch(sycl::queue &queue, size_t items, Body body)
{
	queue.parallel_for(sycl::nd_range<1>(items, 1),
			   [=](sycl::nd_item<1> item) { body((int)item.get_global_id(0)); });
}

static void stream(sycl::queue &queue, size_t items, bool ends)
{
	queue.submit([&](sycl::handler &handler) {
		sycl::stream out(64 * items, 64, handler);

		handler.parallel_for(items, [=](sycl::id<1> item) {
			out << "stream " << item[0] << " is 100%s " << 0.5f;
			if (ends)
				out << sycl::endl;
		});
	});
}

static void hang(sycl::queue &queue)
{
	volatile int *never = sycl::malloc_shared<int>(1, queue);

	*never = 0;
	launch(queue, 1, [=](int) {
		device::printf("last words\n");
		while (!*never)
			;
	});
}

static void overlap(sycl::queue &queue)
{
	volatile int *stage = sycl::malloc_shared<int>(1, queue);
	sycl::event done = queue.single_task([] {});

	done.wait();
	*stage = 0;
	launch(queue, 1, [=](int) {
		device::printf("begun, ");
		for (*stage = 1; *stage == 1;)
			;
		device::printf("ended\n");
	});
	while (!*stage)
		;
	done.wait();
	*stage = 2;
}

static void take_step(sycl::queue &queue, const std::string &name, const char *value)
{
	size_t items = strtoul(value, nullptr, 10);

	if (name == "printf")
		launch(queue, items, [](int item) {
			device::printf("item %d: [%8s] %.2f 100%%\n", item, "text", item / 4.0f);
		});
	else if (name == "parts")
		launch(queue, items, [](int item) {
			device::printf("one %d, ", item);
			device::printf("two %d, ", item);
			device::printf("three %d\n", item);
		});
	else if (name == "tail")
		launch(queue, 1, [](int) { device::printf("no end"); });
	else if (name == "stream")
		stream(queue, items, true);
	else if (name == "stream-tail")
		stream(queue, 1, false);
	else if (name == "overlap")
		overlap(queue);
	else if (name == "assert")
		launch(queue, 4, [](int item) { assert(item != 3); });
	else if (name == "hang")
		hang(queue);
	else if (name == "puts")
		puts(value);
	else if (name != "sh" || system(value))
		exit(EXIT_FAILURE);
}

int main(int, char **argv)
{
	sycl::queue queue(sycl::cpu_selector_v);

	while (*++argv) {
		std::string step = *argv;
		size_t equals = step.find('=');

		take_step(queue, step.substr(0, equals),
			  equals == step.npos ? "" : *argv + equals + 1);
		queue.wait();
	}
}
