// SPDX-License-Identifier: MIT
/* The first block prints and then makes the request OPCODE. The others never leave the server alone. */
#include "program.h"

static void program(int thread, FILE *log)
{
	struct gpf_port port;

	while (thread)
		fprintf(log, "%s", "");
	printf("to stdout\n");
	fprintf(log, "to the log\n");
	port = gpf_port_open(&gpuprintf_rpc_client, GPF_WAVE_WIDTH, OPCODE);
	gpf_port_exchange(&port);
	port.words[0] = 42;
	gpf_port_exchange(&port);
}
