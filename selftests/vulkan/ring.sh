# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# For tests of the ring on any driver, and on those that are not at hand.

# disguise WORDS: from now on disguise.c is below gpuprintf's layer. It writes the file "seen".
disguise() {
	mkdir -p layers
	cat >layers/disguise.json <<-EOT
		{ "file_format_version": "1.1.2", "layer": {
			"name": "VK_LAYER_GPUPRINTF_disguise", "type": "GLOBAL",
			"library_path": "$GPF_BUILD/selftests/vulkan/disguise.so",
			"api_version": "1.4.341", "implementation_version": "1", "description": "A test" } }
	EOT
	: >seen
	export DISGUISE=$1 DISGUISE_LOG=$PWD/seen VK_LAYER_PATH=$PWD/layers \
		VK_INSTANCE_LAYERS=VK_LAYER_GPUPRINTF_disguise
}

# Makes the pipeline $NUMBERS. Each invocation prints a number, and then counts itself in words[1].
# The one that makes that pushed[0] sets words[0].
numbers_shader() {
	shader numbers.comp <<-'EOT'
		layout(local_size_x = 64) in;
		void main()
		{
			debugPrintfEXT("%u\n", gl_GlobalInvocationID.x);
			if (atomicAdd(words[1], 1) + 1 == pushed[0])
				words[0] = 1;
		}
	EOT
	# shellcheck disable=SC2034 # for the tests
	NUMBERS=pipeline=numbers.comp.spv
}

# assert_numbers COUNT FILE [TIMES]: it has each number below COUNT so many times, and nothing else.
assert_numbers() {
	assert_eq "$(seq 0 $(($1 - 1)) | sed "s/^/${3:-1} /" | cksum)" \
		"$(sort -n "$2" | uniq -c | sed 's/^ *//' | cksum)" "$(wc -l <"$2") lines in $2"
}
