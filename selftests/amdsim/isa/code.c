// SPDX-License-Identifier: MIT
/* Fetches instructions, has LLVM disassemble them, and remembers them by their addresses. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "amdsim/isa/syntax.h"

/* The newest of the compilers under test, which knows what they all emit. */
#define LLVM "libLLVM.so.22.1"
#define LONGEST_INSTRUCTION 12
#define BUCKETS (1 << 14)
#define DUAL " :: "

/* Loaded late and privately, since HIP has another LLVM. */
static struct {
	void *(*create)(const char *triple, const char *cpu, const char *features, void *, int,
			void *, void *);
	size_t (*disassemble)(void *context, void *bytes, uint64_t size, uint64_t pc, char *text,
			      size_t room);
	void (*dispose)(void *context);
} llvm;

struct entry {
	uint64_t address;
	int lanes;
	size_t size;
	struct instruction instruction;
	struct entry *next;
};

struct code {
	const struct gpu *gpu;
	void *disassemblers[2]; /* for 32 lanes, and for 64 */
	unsigned int invalidations;
	struct entry *buckets[BUCKETS];
};

static unsigned int invalidations;

static void *llvm_function(const char *name)
{
	void *library = dlopen(LLVM, RTLD_LAZY), *function = library ? dlsym(library, name) : NULL;

	if (!function)
		halt("cannot load the disassembler: %s", dlerror());
	return function;
}

void load_disassembler(void)
{
	((void (*)(void))llvm_function("LLVMInitializeAMDGPUTargetInfo"))();
	((void (*)(void))llvm_function("LLVMInitializeAMDGPUTargetMC"))();
	((void (*)(void))llvm_function("LLVMInitializeAMDGPUDisassembler"))();
	llvm.create = llvm_function("LLVMCreateDisasmCPUFeatures");
	llvm.disassemble = llvm_function("LLVMDisasmInstruction");
	llvm.dispose = llvm_function("LLVMDisasmDispose");
}

struct code *code_new(const struct gpu *gpu)
{
	struct code *code = must_allocate(sizeof(*code));

	code->gpu = gpu;
	for (int wide = gpu->generation == 9; wide < 2; wide++) {
		char features[64];

		/* From gfx11 on, 16-bit operands name one half of a register. */
		snprintf(features, sizeof(features), "+wavefrontsize%d%s", 32 << wide,
			 gpu->generation >= 11 ? ",+real-true16" : "");
		code->disassemblers[wide] =
			llvm.create("amdgcn-amd-amdhsa", gpu->isa, features, NULL, 0, NULL, NULL);
	}
	return code;
}

static void forget(struct code *code)
{
	for (int i = 0; i < BUCKETS; i++) {
		while (code->buckets[i]) {
			struct entry *entry = code->buckets[i];

			code->buckets[i] = entry->next;
			free(entry->instruction.pair);
			free(entry->instruction.text);
			free(entry);
		}
	}
}

void code_free(struct code *code)
{
	forget(code);
	llvm.dispose(code->disassemblers[0]);
	llvm.dispose(code->disassemblers[1]);
	free(code);
}

void code_invalidate(void)
{
	__atomic_fetch_add(&invalidations, 1, __ATOMIC_RELEASE);
}

void code_refresh(struct code *code)
{
	unsigned int now = gpf_acquire(&invalidations);

	if (code->invalidations != now)
		forget(code);
	code->invalidations = now;
}

static void bind(struct instruction *instruction, const struct gpu *gpu, const char *text)
{
	struct syntax syntax;

	parse_instruction(&syntax, gpu, text);
	if (!bind_control(instruction, &syntax) && !bind_lanes(instruction, &syntax) &&
	    !bind_access(instruction, &syntax) && !bind_compare(instruction, &syntax) &&
	    !bind_alu(instruction, &syntax))
		unknown_instruction(&syntax);
	refuse_other_modifiers(&syntax);
}

static struct entry *decode(const struct code *code, uint64_t address, int lanes)
{
	struct entry *entry = must_allocate(sizeof(*entry));
	struct instruction *instruction = &entry->instruction;
	uint32_t *words = (uint32_t *)translate(code->gpu, address, LONGEST_INSTRUCTION).at;
	char text[256], *second;

	if (!words)
		halt("%s has no code at %#lx", code->gpu->name, address);
	entry->address = address;
	entry->lanes = lanes;
	entry->size = llvm.disassemble(code->disassemblers[lanes == 64], words, LONGEST_INSTRUCTION,
				       address, text, sizeof(text));
	if (!entry->size)
		halt("unknown instruction on %s: .long %#010x", code->gpu->isa, *words);
	instruction->text = strdup(text + strspn(text, "\t"));
	second = strstr(text, DUAL);
	if (second) {
		*second = '\0';
		instruction->pair = must_allocate(sizeof(*instruction));
		bind(instruction->pair, code->gpu, second + strlen(DUAL));
	}
	bind(instruction, code->gpu, text + strspn(text, "\t"));
	return entry;
}

void step(struct wave *wave)
{
	struct code *code = wave->dispatch->code;
	struct entry **link = &code->buckets[wave->pc / 4 % BUCKETS];

	while (*link && ((*link)->address != wave->pc || (*link)->lanes != wave->lanes))
		link = &(*link)->next;
	if (!*link)
		*link = decode(code, wave->pc, wave->lanes);
	wave->pc += (*link)->size;
	wave->dispatch->instructions++;
	(*link)->instruction.run(wave, &(*link)->instruction);
}
