# SPDX-License-Identifier: MIT
# shellcheck shell=bash

# quirky COMMAND...: with quirks.c below our layer.
quirky() {
	cat >quirks.json <<-EOT
		{ "file_format_version": "1.1.2", "layer": {
			"name": "VK_LAYER_GPUPRINTF_quirks", "type": "GLOBAL", "description": "A test",
			"library_path": "$GPF_BUILD/selftests/vulkan/quirks.so",
			"api_version": "1.4.341", "implementation_version": "1", "device_extensions": [
				{ "name": "VK_EXT_buffer_device_address", "spec_version": "2" } ] } }
	EOT
	VK_LAYER_PATH=$PWD VK_INSTANCE_LAYERS=VK_LAYER_GPUPRINTF_quirks "$@"
}
